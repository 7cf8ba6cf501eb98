cuda = dependency('cuda', modules: ['cusolver', 'cublas', 'cudart'], required: false, include_type: 'system')
executable('bench', 'main.c', 'lapack.c', 'products.c', 'projection.c', cuda.found() ? 'cuda.c' : [],
  c_args: cuda.found() ? '-DWITH_CUDA' : [],
  dependencies: [internals, array_files, matrices, cuda],
)
