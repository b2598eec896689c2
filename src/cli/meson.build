sources += files(
  'command.c',
  'completion.c',
  'conflict.c',
  'help.c',
  'man.c',
  'options.c',
  'parity.c',
  'progress.c',
  'report.c',
  'subcommand.c',
)
