kernelgen_sources += files(
  'bidiagonal.c',
  'common.c',
  'copy.c',
  'givens.c',
  'householder.c',
  'probe.c',
  'secular.c',
  'tridiagonal.c',
)
