kernelgen_sources += files(
  'access.c',
  'factor.c',
  'nvidia.c',
  'pass.c',
  'schedule.c',
  'steps.c',
  'units.c',
)
