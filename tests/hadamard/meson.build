hadamard_trials = declare_dependency(
  link_with: static_library('hadamard_trials', 'trial.c', dependencies: [fixture, opencl]),
)

tests += {
  'hadamard/factors': [eigenkiln],
  'hadamard/cases': [hadamard_trials, eigenkiln],
  'hadamard/plans': [hadamard_trials, internals],
  'hadamard/shapes': [hadamard_trials, internals],
  'hadamard/command': [array_files],
}
