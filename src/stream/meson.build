sources += files(
  'deferred.c',
  'merge.c',
  'order.c',
  'perf_stream.c',
  'stream.c',
  'translator.c',
)
