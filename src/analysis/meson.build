sources += files(
  'call_summary.c',
  'call_tree.c',
  'column.c',
  'histogram.c',
  'layout.c',
  'paths.c',
  'profile.c',
  'row_order.c',
  'sighting.c',
  'site.c',
  'trace_filter.c',
  'tuples.c',
)
