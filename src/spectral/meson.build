library_sources += files(
  'design.c', 'spectrum.c', 'stage.c',
)
