sources += files(
  'counts.c',
  'data_source.c',
  'event_names.c',
  'jit_code.c',
  'jit_label.c',
  'perf_event.c',
  'perf_record.c',
  'tracing_data.c',
)
