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
executable('races', 'races.c', dependencies: emulation)

results = executable('results', 'results.c', dependencies: emulation)
foreach profile : [
  'amd-gfx90a', 'intel-arc', 'nvidia-sm80', 'amd-gfx1100', 'intel-max', 'opencl-1.2',
  'amd-gfx942', 'intel-xe', 'nvidia-sm90',
]
  test('as_' + profile, results, args: profile, env: own_cache, suite: 'profiles', timeout: 900)
endforeach
