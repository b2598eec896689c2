sources += files(
  'decode.c',
  'kernel_structs.c',
  'names.c',
  'plan.c',
  'scalar.c',
  'selection.c',
  'snapshot.c',
)
