kernelgen_sources += files(
  'blocked_ends.c',
  'blocked_round.c',
  'complete.c',
  'decompose.c',
  'geometry.c',
  'rotation.c',
  'sweeps.c',
  'team.c',
)
