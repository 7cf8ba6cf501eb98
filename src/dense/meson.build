library_sources += files(
  'chase.c',
  'dense.c',
  'leaves.c',
  'load.c',
  'merge.c',
  'probe.c',
  'reduce.c',
  'reflect.c',
  'tree.c',
  'workspace.c',
)
