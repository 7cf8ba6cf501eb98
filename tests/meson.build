fixture = declare_dependency(
  link_with: static_library('fixture', 'support/command.c', 'support/factors.c', 'support/fixture.c',
    dependencies: [cmocka, matrices, opencl],
  ),
  dependencies: [cmocka, matrices],
)
hadamard_trials = declare_dependency(
  link_with: static_library('hadamard_trials', 'ops/hadamard/trial.c', dependencies: [fixture, opencl]),
)
decompose = declare_dependency(
  link_with: static_library('decompose', 'lapack/decompose.c', dependencies: [fixture, internals]),
  dependencies: internals,
)
own_cache = {'EIGENKILN_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'}

# Each test names what it links. Those without `internals` prove that the shared library suffices.
tests = {}
foreach folder : ['embedding', 'kernelgen', 'runtime']
  subdir(folder)
endforeach
tests += {
  'blas/engines': [internals],
  'blas/strided': [internals],
  'cache/directory': [internals],
  'cli/decomposition': [array_files],
  'cli/files': [array_files],
  'cli/hadamard': [array_files],
  'cli/packs': [array_files],
  'cli/psd': [array_files],
  'cli/symm': [array_files],
  'cli/tuning': [eigenkiln],
  'examples/admm': [eigenkiln],
  'examples/low_rank': [eigenkiln],
  'jobs/contest': [internals],
  'jobs/coverage': [internals],
  'jobs/formats': [internals],
  'jobs/prebuild': [internals],
  'jobs/selftest': [emulation],
  'jobs/tuning_followed': [internals],
  'jobs/tuning_stored': [internals],
  'lapack/families': [decompose, array_files],
  'lapack/runs': [decompose],
  'ops/decomposition/cases': [eigenkiln],
  'ops/decomposition/families': [internals],
  'ops/decomposition/views': [eigenkiln],
  'ops/hadamard/cases': [hadamard_trials, eigenkiln],
  'ops/hadamard/factors': [eigenkiln],
  'ops/hadamard/plans': [hadamard_trials, internals],
  'ops/hadamard/shapes': [hadamard_trials, internals],
  'ops/psd/cases': [internals],
  'ops/psd/cones': [internals],
  'ops/psd/defaults': [eigenkiln],
  'ops/psd/exact': [eigenkiln],
  'ops/psd/plans': [eigenkiln, threads],
  'ops/psd/real': [array_files],
  'ops/psd/sweep': [eigenkiln],
  'ops/psd/views': [eigenkiln],
  'ops/symm/functions': [internals],
  'ops/symm/runs': [eigenkiln],
  'ops/symm/shapes': [internals],
  'spectral/check': [internals],
  'spectral/host_numerics': [internals],
  'spectral/subspace_correction': [eigenkiln],
}
# CI leaves these out on the slower runtimes.
long_tests = [
  'cli/tuning', 'embedding/faults', 'embedding/growth', 'examples/admm', 'lapack/families',
  'lapack/runs', 'ops/decomposition/cases', 'ops/psd/cases', 'ops/psd/real',
]
foreach path, linked : tests
  name = path.underscorify()
  test(name, executable(name, path + '.c', dependencies: [fixture, linked]),
    args: path.startswith('cli/') ? command : {'examples/admm': admm, 'examples/low_rank': low_rank}.get(path, []),
    env: own_cache,
    suite: path in long_tests ? 'long' : [],
    timeout: 900,
  )
endforeach

foreach name, example : examples
  test(name, example, env: own_cache, timeout: 300)
endforeach

# tools/fuzz links this with libFuzzer. Here it gets the project's warnings and linters.
static_library('fuzz_files', 'cli/fuzz_files.c', include_directories: all_headers)
