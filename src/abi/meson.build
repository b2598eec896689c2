sources += files(
  'event_names.c',
  'perf_event.c',
  'perf_record.c',
)
