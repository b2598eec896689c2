sources += files(
  'child.c',
  'kernel_types.c',
  'loader.c',
  'program.c',
  'ring.c',
  'stack_copier.c',
  'tracer.c',
)
