criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif

unit_sources = files(
  'abi/perf_record.c',
  'analysis/call_summary.c',
  'analysis/profile.c',
  'base/buffer.c',
  'base/escape.c',
  'base/map.c',
  'base/parse.c',
  'base/suggest.c',
  'capture/ring.c',
  'cli/options.c',
  'datafile/recording.c',
  'events/machines.c',
  'events/parse.c',
  'events/tracepoint.c',
  'host/bpf_support.c',
  'machine/jit_names.c',
  'machine/space.c',
  'stream/deferred.c',
  'stream/order.c',
  'stream/stream.c',
  'support/check.c',
  'support/invent.c',
  'support/json.c',
  'support/sanitizer.c',
  'support/script.c',
  'support/tree.c',
  'syscalls/decode.c',
  'syscalls/plan.c',
  'syscalls/selection.c',
  'syscalls/snapshot.c',
  'view/trace_view.c',
)

test('unit', executable('unit', unit_sources, dependencies: [libsonde, criterion]))

subdir('probes')
subdir('workloads')
