sources += files(
  'output.c',
  'script.c',
  'trace_json.c',
  'trace_text.c',
  'value_json.c',
  'value_text.c',
)
