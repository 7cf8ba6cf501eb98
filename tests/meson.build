fixture = declare_dependency(
  link_with: static_library('fixture', 'support/fixture.c', dependencies: [cmocka, matrices, opencl]),
  dependencies: [cmocka, matrices],
)

# Each test names what it links. Those without `internals` prove that the shared library suffices.
tests = {
  'host_numerics': [internals],
  'engines': [internals],
  'psd_cases': [internals],
  'psd_views': [eigenkiln],
  'psd_plans': [eigenkiln, threads],
  'psd_sweep': [eigenkiln],
  'psd_real': [array_files],
  'command': [array_files],
}
foreach name, linked : tests
  test(name, executable(name, name + '.c', dependencies: [fixture, linked]),
    args: name == 'command' ? command : [],
    timeout: 900,
  )
endforeach

foreach name, example : examples
  test(name, example, timeout: 300)
endforeach
