library_sources += files(
  'directory.c',
  'entry.c',
)
