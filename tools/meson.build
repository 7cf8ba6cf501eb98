executable('profile_kernels', 'offline/profile_kernels.c', dependencies: internals)
