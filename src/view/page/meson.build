# A module comes after those that it imports.
page_parts = files(
  'theme.css', 'layout.css', 'table.css', 'code.css',
  'data.js', 'profile.js', 'costs.js', 'functions.js', 'tree.js', 'waits.js', 'lanes.js',
  'store.js', 'format.js', 'dom.js', 'keys.js', 'theme.js', 'sheet.js', 'table.js',
  'header_view.js', 'timeline_paint.js', 'timeline_view.js', 'flame_paint.js', 'flame_view.js',
  'functions_view.js', 'waits_view.js', 'code_view.js', 'main.js',
)

page_document = custom_target(
  input: ['page.html', page_parts],
  output: 'page.html',
  command: [python, files('../../../tools/bundle.py'), '@OUTPUT@', '@INPUT@'],
)

sources += custom_target(
  input: page_document,
  output: 'page_document.c',
  command: [python, files('../../../tools/embed.py'), 'page_document', '@INPUT@', '@OUTPUT@'],
)
