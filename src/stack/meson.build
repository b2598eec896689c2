sources += files(
  'levels.c',
  'packing.c',
  'place.c',
  'registers.c',
  'source_text.c',
  'walk.c',
)
