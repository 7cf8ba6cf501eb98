library_sources += files(
  'arguments.c', 'error.c', 'numbers.c', 'platform.c', 'sized.c', 'type.c', 'version.c',
)
