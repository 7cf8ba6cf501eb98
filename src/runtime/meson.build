library_sources += files(
  'arguments.c',
  'buffer.c',
  'context.c',
  'device.c',
  'error.c',
  'host_array.c',
  'kernel.c',
  'platform.c',
  'program.c',
  'sized.c',
  'stream.c',
  'view.c',
)
