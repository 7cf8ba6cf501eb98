kernelgen_sources += files(
  'element.c',
  'function.c',
  'operands.c',
  'staging.c',
  'tiled.c',
  'untiled.c',
)
