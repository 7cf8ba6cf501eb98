library_sources += files(
  'chase.c', 'dense.c', 'host_eigh.c', 'jacobi.c', 'jacobi_test.c', 'known.c', 'leaves.c', 'load.c',
  'merge.c', 'probe.c', 'reduce.c', 'reflect.c', 'tree.c', 'workspace.c',
)
