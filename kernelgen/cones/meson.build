kernelgen_sources += files(
  'filter_ends.c',
  'jacobi_project.c',
  'members.c',
  'repack.c',
)
