sources += files(
  'breakpoint.c',
  'catalog.c',
  'fields.c',
  'lookup.c',
  'modifiers.c',
  'parse.c',
  'printer.c',
  'syntax.c',
  'terms.c',
  'tracepoint.c',
  'tracing_data.c',
  'vendor.c',
)
