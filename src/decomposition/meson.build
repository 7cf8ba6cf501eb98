library_sources += files(
  'batch.c',
  'host.c',
  'jacobi.c',
  'plan.c',
  'run.c',
)
