sources += files(
  'call_summary.c',
  'call_tree.c',
  'column.c',
  'histogram.c',
  'layout.c',
  'paths.c',
  'profile.c',
  'row_order.c',
  'site.c',
  'tuples.c',
)
