sources += files(
  'jit_names.c',
  'jit_watch.c',
  'machine.c',
  'module.c',
  'modules.c',
  'space.c',
)
