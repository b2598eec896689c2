sources += files(
  'attr_text.c',
  'facts_text.c',
  'output.c',
  'record_dump.c',
  'record_text.c',
  'script.c',
  'trace_json.c',
  'trace_text.c',
  'value_json.c',
  'value_text.c',
)
