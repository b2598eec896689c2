sources += files(
  'branch_history.c',
  'datum.c',
  'lbr.c',
  'levels.c',
  'packing.c',
  'place.c',
  'registers.c',
  'source_text.c',
  'stack.c',
  'trails.c',
  'walk.c',
)
