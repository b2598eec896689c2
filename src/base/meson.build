sources += files(
  'buffer.c',
  'common.c',
  'error.c',
  'escape.c',
  'file.c',
  'intern.c',
  'map.c',
  'parse.c',
  'path.c',
  'suggest.c',
)
