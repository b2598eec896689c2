sources += files(
  'completion.c',
  'help.c',
  'man.c',
  'options.c',
  'progress.c',
  'report.c',
)
