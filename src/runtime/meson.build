library_sources += files(
  'arguments.c', 'buffer.c', 'context.c', 'device.c', 'device_choice.c', 'host_array.c', 'kernel.c',
  'lane_test.c', 'limits.c', 'program.c', 'self_test.c', 'stream.c', 'trace.c', 'tuning.c',
  'view.c',
)
