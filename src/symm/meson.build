library_sources += files(
  'function.c',
  'plan.c',
  'run.c',
  'variants.c',
)
