# Each stands between the library and these calls, through the linker's --wrap.
mocked = {
  'choice': ['clGetPlatformIDs', 'clGetPlatformInfo', 'clGetDeviceIDs', 'clGetDeviceInfo'],
  'limits': ['clBuildProgram', 'clGetKernelWorkGroupInfo', 'clEnqueueNDRangeKernel'],
  'miscompiles': ['clCreateProgramWithSource'],
}
if clblast.found()
  mocked += {'clblast': ['CLBlastSgemmWithTempBuffer']}
endif
foreach name, functions : mocked
  wraps = []
  foreach function : functions
    wraps += '-Wl,--wrap=' + function
  endforeach
  tests += {'runtime' / name: [hadamard_trials, internals, declare_dependency(link_args: wraps)]}
endforeach

tests += {'runtime/survival': [internals, threads]}
