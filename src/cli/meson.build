sources += files(
  'command.c',
  'completion.c',
  'help.c',
  'man.c',
  'options.c',
  'parity.c',
  'progress.c',
  'report.c',
  'subcommand.c',
)
