sources += files(
  'buildid_list.c',
  'evlist.c',
  'help.c',
  'interrupt.c',
  'record.c',
  'replay.c',
  'report.c',
  'script.c',
  'trace.c',
  'trace_live.c',
)
