kernelgen_sources += files(
  'element.c',
  'function.c',
  'mma_general.c',
  'operands.c',
  'staging.c',
  'tiled.c',
  'untiled.c',
)
