sources += files(
  'facts.c',
  'features.c',
  'folder.c',
  'header.c',
  'names.c',
  'reader.c',
  'records.c',
  'sink.c',
  'totals.c',
  'writer.c',
)
