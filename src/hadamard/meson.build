library_sources += files(
  'enqueue.c',
  'factor.c',
  'paley.c',
  'plan.c',
  'prepare.c',
  'run.c',
)
