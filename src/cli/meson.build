# Tests and the benchmark read and write arrays too.
array_files = declare_dependency(
  link_with: static_library('array_files',
    'array.c', 'files.c', 'gzip.c', 'json.c', 'lines.c', 'message.c', 'mtx.c', 'npy.c',
    'temporary_file.c',
    dependencies: [eigenkiln, dependency('zlib')],
  ),
  dependencies: eigenkiln,
)

command_sources = files(
  'cache.c', 'command.c', 'cones.c', 'decomposition.c', 'devices.c', 'eigh.c', 'gemm.c', 'hadamard.c',
  'kernels.c', 'main.c', 'options.c', 'pack_files.c', 'prebuild.c', 'product.c',
  'product_operands.c', 'psd.c', 'psd_summary.c',

  'range.c', 'selftest.c', 'svd.c', 'symm.c', 'symmetry.c', 'table.c', 'tune.c',
)
