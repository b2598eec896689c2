criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

unit_sources = files(
  'base/buffer.c',
  'base/escape.c',
  'base/map.c',
  'base/parse.c',
  'base/suggest.c',
  'cli/options.c',
  'host/bpf_support.c',
  'support/check.c',
  'support/json.c',
  'support/sanitizer.c',
  'support/script.c',
)

test('unit', executable('unit', unit_sources, dependencies: [libsonde, criterion]))

subdir('workloads')
