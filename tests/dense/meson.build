decompose = declare_dependency(
  link_with: static_library('decompose', 'decompose.c', dependencies: [fixture, internals]),
  dependencies: internals,
)
tests += {
  'dense/families': [decompose, array_files],
  'dense/runs': [decompose],
}
