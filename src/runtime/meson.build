library_sources += files(
  'buffer.c', 'context.c', 'device.c', 'device_choice.c', 'host_array.c', 'kernel.c', 'lane_test.c',
  'lifetime.c', 'limits.c', 'open.c', 'pinned.c', 'program.c', 'self_test.c', 'stored_tuning.c',
  'stream.c', 'trace.c', 'transfer.c', 'tuning.c', 'view.c',
)
