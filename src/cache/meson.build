library_sources += files(
  'directory.c',
  'entry.c',
  'forms.c',
  'job.c',
  'manifest.c',
  'merge.c',
  'pack.c',
  'records.c',
)
