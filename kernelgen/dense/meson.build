kernelgen_sources += files(
  'bidiagonal.c',
  'common.c',
  'copy.c',
  'givens.c',
  'householder.c',
  'secular.c',
  'tridiagonal.c',
)
