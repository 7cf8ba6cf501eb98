library_sources += files(
  'kernels.c', 'numbers.c', 'prebuild.c', 'rehearse.c', 'selection.c', 'sweep.c',
  'selftest/decompositions.c', 'selftest/products.c', 'selftest/projections.c',
  'selftest/selftest.c', 'selftest/trial.c',
  'tune/contest.c', 'tune/filter.c', 'tune/general.c', 'tune/tune.c',
)
