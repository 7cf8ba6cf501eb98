executable('write_kernels', 'write_kernels.c', dependencies: internals)
