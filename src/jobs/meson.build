library_sources += files(
  'kernels.c',
  'prebuild.c',
  'rehearse.c',
  'sweep.c',
)
