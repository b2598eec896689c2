sources += files(
  'decode.c',
  'names.c',
  'plan.c',
  'scalar.c',
  'selection.c',
  'snapshot.c',
)
