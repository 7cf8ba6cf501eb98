fixture = declare_dependency(
  link_with: static_library('fixture', 'support/command.c', 'support/factors.c', 'support/fixture.c',
    dependencies: [cmocka, matrices, opencl],
  ),
  dependencies: [cmocka, matrices],
)

own_cache = {'EIGENKILN_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'}

# Each test names what it links. Those without `internals` prove that the shared library suffices.
tests = {
  'host_numerics': [internals],
  'engines': [internals],
  'cache': [internals],
  'psd_cases': [internals],
  'psd_check': [internals],
  'psd_defaults': [eigenkiln],
  'psd_cones': [internals],
  'psd_exact': [eigenkiln],
  'psd_shortcut': [eigenkiln],
  'psd_views': [eigenkiln],
  'psd_plans': [eigenkiln, threads],
  'psd_sweep': [eigenkiln],
  'psd_real': [array_files],
  'command': [array_files],
  'files_command': [array_files],
  'admm': [eigenkiln],
  'low_rank': [eigenkiln],
}
foreach operation : ['decomposition', 'dense', 'embedding', 'hadamard', 'driver', 'packs', 'symm', 'tuning', 'vendors']
  subdir(operation)
endforeach
# CI leaves these out on the slower runtimes.
long_tests = [
  'admm', 'decomposition_cases', 'dense_families', 'dense_runs', 'embedding_faults', 'embedding_growth',
  'psd_cases', 'psd_real', 'tuning_command',
]
foreach path, linked : tests
  name = path.underscorify()
  test(name, executable(name, path + '.c', dependencies: [fixture, linked]),
    args: name.endswith('command') ? command : {'admm': admm, 'low_rank': low_rank}.get(name, []),
    env: own_cache,
    suite: name in long_tests ? 'long' : [],
    timeout: 900,
  )
endforeach

foreach name, example : examples
  test(name, example, env: own_cache, timeout: 300)
endforeach

# tools/fuzz links this with libFuzzer. Here it gets the project's warnings and linters.
static_library('fuzz_files', 'fuzz_files.c', include_directories: all_headers)
