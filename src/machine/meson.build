sources += files(
  'jit_names.c',
  'jit_watch.c',
  'listed.c',
  'machine.c',
  'module.c',
  'module_file.c',
  'module_jit.c',
  'module_kernel.c',
  'module_packed.c',
  'modules.c',
  'space.c',
  'virtuals.c',
)
