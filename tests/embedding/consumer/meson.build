project('consumer', 'c', 'cpp')

eigenkiln = dependency('eigenkiln', default_options: ['default_library=static'])
executable('c-static', 'app.c', dependencies: eigenkiln)
executable('cpp-static', 'app.cpp', dependencies: eigenkiln)

custom_target(output: 'version.txt', command: [find_program('eigenkiln'), '--version'], capture: true,
  build_by_default: true,
)
