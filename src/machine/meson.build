sources += files(
  'machine.c',
  'module.c',
  'modules.c',
  'space.c',
)
