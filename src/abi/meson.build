sources += files(
  'perf_event.c',
  'perf_record.c',
)
