fixture = declare_dependency(
  link_with: static_library('fixture', 'support/command.c', 'support/complex_factors.c',
    'support/complex_psd.c', 'support/correlation.c',
    'support/factors.c', 'support/fixture.c', 'support/padded.c', 'support/shell.c',
    dependencies: [cmocka, matrices, opencl],
  ),
  dependencies: [cmocka, matrices],
)
hadamard_trials = declare_dependency(
  link_with: static_library('hadamard_trials', 'ops/hadamard/trial.c', dependencies: [fixture, opencl]),
)
eig_trials = declare_dependency(
  link_with: static_library('eig_trials', 'ops/eig/trial.c', dependencies: [fixture, internals]),
  dependencies: internals,
)
polar_trials = declare_dependency(
  link_with: static_library('polar_trials', 'ops/polar/trial.c', dependencies: [fixture, internals]),
  dependencies: internals,
)
power_trials = declare_dependency(
  link_with: static_library('power_trials', 'ops/power/trial.c', dependencies: [fixture, opencl]),
)
decompose = declare_dependency(
  link_with: static_library('decompose', 'lapack/decompose.c', 'lapack/hard_matrices.c',
    dependencies: [fixture, internals],
  ),
  dependencies: internals,
)
# Meson's default would fill every allocation, and PoCL makes one of 256 MiB for each program.
test_environment = {
  'EIGENKILN_CACHE_DIR': meson.current_build_dir() / 'kernel-cache',
  'MALLOC_PERTURB_': '0',
  'OPENBLAS_NUM_THREADS': '1',
}
add_test_setup('default', exclude_suites: 'profiles', is_default: true)

# Each test names what it links. Those without `internals` prove that the shared library suffices.
tests = {}
foreach folder : ['embedding', 'kernelgen', 'runtime']
  subdir(folder)
endforeach
tests += {
  'base/init': [eigenkiln],
  'blas/engines': [internals],
  'blas/sliced': [emulation],
  'blas/strided': [internals],
  'cache/directory': [internals],
  'cache/posix': [internals],
  'cli/complex_files': [array_files],
  'cli/complex_operations': [array_files],
  'cli/correlation': [array_files],
  'cli/decomposition': [array_files],
  'cli/eig': [array_files],
  'cli/files': [array_files],
  'cli/hadamard': [array_files],
  'cli/packs': [array_files],
  'cli/polar': [array_files],
  'cli/power': [array_files],
  'cli/psd': [array_files],
  'cli/products': [array_files],
  'cli/tuning': [eigenkiln],
  'examples/admm': [eigenkiln],
  'examples/low_rank': [eigenkiln],
  'jobs/contest': [internals],
  'jobs/coverage': [internals],
  'jobs/formats': [internals],
  'jobs/prebuild': [internals],
  'jobs/programs': [internals],
  'jobs/sealed': [eig_trials],
  'jobs/selftest': [emulation],
  'jobs/tuning_followed': [internals],
  'jobs/tuning_stored': [internals],
  'lapack/families': [decompose, array_files],
  'lapack/runs': [decompose],
  'ops/correlation/families': [array_files],
  'ops/correlation/runs': [internals],
  'ops/decomposition/cases': [eigenkiln],
  'ops/decomposition/complex': [decompose],
  'ops/decomposition/families': [internals],
  'ops/decomposition/partial': [eigenkiln],
  'ops/decomposition/views': [eigenkiln],
  'ops/eig/families': [eig_trials, array_files],
  'ops/eig/views': [eig_trials],
  'ops/gemm/complex': [eigenkiln],
  'ops/gemm/products': [internals],
  'ops/hadamard/cases': [hadamard_trials, eigenkiln],
  'ops/hadamard/factors': [eigenkiln],
  'ops/hadamard/plans': [emulation],
  'ops/hadamard/shapes': [hadamard_trials, internals],
  'ops/polar/cases': [polar_trials],
  'ops/polar/families': [polar_trials, decompose, emulation],
  'ops/polar/units': [polar_trials, emulation],
  'ops/power/cases': [power_trials, eigenkiln],
  'ops/power/families': [power_trials, eigenkiln],
  'ops/psd/cases': [internals],
  'ops/psd/compact': [internals],
  'ops/psd/complex': [internals],
  'ops/psd/cones': [internals],
  'ops/psd/defaults': [eigenkiln],
  'ops/psd/definite': [eigenkiln],
  'ops/psd/exact': [eigenkiln],
  'ops/psd/following': [eigenkiln],
  'ops/psd/plans': [eigenkiln, threads],
  'ops/psd/real': [array_files],
  'ops/psd/subspace': [internals],
  'ops/psd/sweep': [internals],
  'ops/psd/views': [eigenkiln],
  'ops/symm/functions': [internals],
  'ops/symm/runs': [eigenkiln],
  'ops/symm/shapes': [internals],
  'runtime/transfer': [internals],
  'spectral/check': [internals],
  'spectral/folds': [internals],
  'spectral/host_numerics': [internals],
  'spectral/scout': [internals],
  'spectral/subspace_correction': [eigenkiln],
}
suites = {
  # For other runtimes: together these launch every kind of kernel, or depend on the driver.
  'runtimes': [
    'cache/directory', 'cli/psd', 'embedding/objects', 'kernelgen/shuffles', 'lapack/runs',
    'ops/correlation/runs',
    'ops/decomposition/views', 'ops/eig/views', 'ops/gemm/complex', 'ops/gemm/products',
    'ops/hadamard/cases', 'ops/polar/cases', 'ops/power/cases', 'ops/psd/complex',
    'ops/psd/defaults', 'ops/psd/definite', 'ops/psd/following', 'ops/psd/views', 'ops/symm/functions',
    'ops/symm/runs', 'runtime/survival',
  ],
  'threads': ['embedding/threads'],
  # Sanitizers skip these, whose time goes into sweeps over host code that other tests reach too.
  'numerics': [
    'blas/sliced', 'blas/strided', 'cli/tuning', 'embedding/growth', 'examples/admm',
    'kernelgen/wrong_layout',
    'jobs/coverage', 'jobs/tuning_followed', 'lapack/families', 'ops/decomposition/cases',
    'ops/correlation/families',
    'ops/decomposition/families', 'ops/hadamard/shapes', 'ops/psd/compact', 'ops/psd/real',
    'ops/polar/families', 'ops/polar/units',
    'ops/psd/sweep', 'ops/symm/shapes',
  ],
}
# The longest starts first. Those with the same kernels come later, and find them compiled.
priorities = {'embedding/faults': 2, 'embedding/growth': -1, 'embedding/objects': -1}
foreach path, linked : tests
  name = path.underscorify()
  own_suites = []
  foreach suite, paths : suites
    own_suites += path in paths ? suite : []
  endforeach
  test(name, executable(name, path + '.c', dependencies: [fixture, linked]),
    args: path.startswith('cli/') ? command : {'examples/admm': admm, 'examples/low_rank': low_rank}.get(path, []),
    env: test_environment,
    suite: own_suites,
    priority: priorities.get(path, 0),
    timeout: 900,
  )
endforeach

foreach name, example : examples
  test(name, example, env: test_environment, timeout: 300)
endforeach

# tools/fuzz links this with libFuzzer. Here it gets the project's warnings and linters.
static_library('fuzz_files', 'cli/fuzz_files.c', include_directories: all_headers)
