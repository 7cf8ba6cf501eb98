library_sources += files(
  'kernels.c', 'open_pack.c', 'prebuild.c', 'selection.c', 'selftest.c', 'sweep.c',
  'tune/contest.c', 'tune/filter.c', 'tune/general.c', 'tune/products.c', 'tune/tune.c',
)
