kernelgen_sources += files(
  'general.c',
)
