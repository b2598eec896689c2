sources += files(
  'deferred.c',
  'order.c',
  'stream.c',
)
