sources += files(
  'call_summary.c',
)
