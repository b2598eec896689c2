sources += files(
  'order.c',
  'stream.c',
)
