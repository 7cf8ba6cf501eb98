library_sources += files(
  'error.c', 'platform.c', 'sized.c',
)
