sources += files(
  'completion.c',
  'help.c',
  'man.c',
  'options.c',
  'report.c',
)
