library_sources += files(
  'batch.c',
  'host.c',
  'jacobi.c',
  'jacobi_test.c',
  'known.c',
  'plan.c',
  'run.c',
)
