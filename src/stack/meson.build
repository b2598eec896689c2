sources += files(
  'levels.c',
  'place.c',
  'registers.c',
  'walk.c',
)
