library_sources += files(
  'check.c', 'correction.c', 'correction_design.c', 'deflate.c', 'design.c', 'lanczos.c',
  'lobpcg.c', 'ritz.c', 'sign.c', 'spectrum.c', 'stage.c', 'work.c',
)
