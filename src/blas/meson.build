library_sources += files(
  'complex.c', 'deep.c', 'entrywise.c', 'gemm.c', 'packed.c', 'select.c', 'self_test.c', 'sliced.c',
  'speed.c', 'strided.c', 'symmetric.c', 'tiles.c', 'vectors.c',
  clblast.found() ? 'clblast.c' : 'no_clblast.c',
)
