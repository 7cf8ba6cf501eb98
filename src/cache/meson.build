library_sources += files(
  'directory.c', 'entry.c', 'manifest.c', 'merge.c', 'pack.c', 'recording.c', 'records.c',
)
