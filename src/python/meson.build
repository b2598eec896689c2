sources += files(
  'code.c',
  'interpreters.c',
  'late.c',
  'layouts.c',
  'readings.c',
  'spills.c',
  'weave.c',
)
