library_sources += files(
  'engine.c', 'general.c', 'general_test.c', 'multiply.c', 'operand.c', 'self_test.c', 'tiling.c',
  'vectors.c',
  clblast.found() ? 'clblast.c' : 'no_clblast.c',
)
