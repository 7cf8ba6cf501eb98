library_sources += files(
  'engine.c',
  'general.c',
  'multiply.c',
  'operand.c',
  'self_test.c',
  'vectors.c',
  clblast.found() ? 'clblast.c' : 'no_clblast.c',
)
