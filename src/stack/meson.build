sources += files(
  'place.c',
  'registers.c',
  'walk.c',
)
