library_sources += files(
  'engine.c',
  'general.c',
  'general_test.c',
  'multiply.c',
  'operand.c',
  'self_test.c',
  'tiling.c',
  'vectors.c',
  clblast.found() ? 'clblast.c' : 'no_clblast.c',
)

# For the benchmark, which calls CLBlast's symm itself.
if clblast.found()
  add_project_arguments('-DWITH_CLBLAST', language: 'c')
endif
