sources += files(
  'child.c',
  'kernel_types.c',
  'loader.c',
  'program.c',
  'ring.c',
  'tracer.c',
)
