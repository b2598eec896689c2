sources += files(
  'buildid_cache.c',
  'buildid_list.c',
  'builds.c',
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
