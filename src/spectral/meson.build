library_sources += files(
  'check.c', 'correction.c', 'correction_design.c', 'definite.c', 'deflate.c', 'design.c', 'fold.c',
  'in_place.c', 'lanczos.c', 'lobpcg.c', 'negative_part.c', 'partial.c', 'polar.c', 'polar_legs.c',
  'polar_work.c', 'ritz.c', 'root.c', 'scout.c', 'sign.c', 'spectrum.c', 'stage.c', 'subspace.c',
  'work.c',
)
