sources += files(
  'deferred.c',
  'merge.c',
  'order.c',
  'packer.c',
  'pairer.c',
  'perf_stream.c',
  'pieces.c',
  'raw_call.c',
  'relay.c',
  'stream.c',
  'translator.c',
  'unpacker.c',
)
