kernelgen_sources += files(
  '../pipeline.c',
  '../tile.c',
  'element.c',
  'function.c',
  'operands.c',
  'staging.c',
  'tiled.c',
  'untiled.c',
)
