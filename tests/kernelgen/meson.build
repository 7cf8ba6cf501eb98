emulation = declare_dependency(
  link_with: static_library('emulation', 'emulation.c', 'instructions.c', 'operations.c',
    dependencies: [fixture, hadamard_trials, internals.partial_dependency(compile_args: true, includes: true)],
  ),
  dependencies: [hadamard_trials, fixture, internals],
)

tests += {
  'kernelgen/detection': [internals],
  'kernelgen/shuffles': [emulation],
  'kernelgen/wrong_layout': [emulation],
}

# tools/test-races runs this.
executable('races', 'races.c', dependencies: [eig_trials, emulation])

results = executable('results', 'results.c', dependencies: [polar_trials, power_trials, emulation])
# Kernels without matrix instructions differ by the width of a sub-group, so one profile speaks for
# each width.
foreach part, profiles : {
  'units': [
    'amd-gfx90a', 'amd-gfx942', 'amd-gfx1100', 'amd-gfx1201', 'intel-arc', 'intel-max',
    'nvidia-sm75', 'nvidia-sm80', 'nvidia-sm90',
  ],
  'lanes': ['amd-gfx942', 'amd-gfx1100', 'intel-max', 'intel-xe', 'opencl-1.2'],
}
  foreach profile : profiles
    test(f'@part@_of_@profile@', results, args: [profile, part], env: test_environment, suite: 'profiles', timeout: 900)
  endforeach
endforeach
