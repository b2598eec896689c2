criterion = dependency('criterion', required: get_option('tests'))
lld = find_program('ld.lld', native: true, required: get_option('tests'))
if not criterion.found() or not lld.found()
  subdir_done()
endif

unit_sources = files(
  'abi/jit_label.c',
  'abi/perf_record.c',
  'analysis/call_summary.c',
  'analysis/payload.c',
  'analysis/profile.c',
  'base/buffer.c',
  'base/escape.c',
  'base/map.c',
  'base/parse.c',
  'base/suggest.c',
  'binary/cfi.c',
  'binary/demangle.c',
  'binary/kallsyms.c',
  'binary/object.c',
  'binary/symbols.c',
  'capture/sampling/aux_ring.c',
  'capture/tracing/classic.c',
  'capture/tracing/ring.c',
  'cli/options.c',
  'datafile/recording.c',
  'events/listing.c',
  'events/machines.c',
  'events/parse.c',
  'events/tracepoint.c',
  'host/bpf_support.c',
  'host/memory_limit.c',
  'host/perf_support.c',
  'host/ptrace_support.c',
  'host/system.c',
  'machine/jit_live.c',
  'machine/jit_names.c',
  'machine/machine.c',
  'machine/space.c',
  'probe/address_filter.c',
  'probe/address_syntax.c',
  'probe/name_filter.c',
  'probe/pattern.c',
  'probe/sdt_operand.c',
  'probe/spec.c',
  'stream/deferred.c',
  'stream/merge.c',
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
  'view/browser.c',
  'view/stat_view.c',
  'view/trace_view.c',
)

# Small programs of each architecture, for the unwinder to read.
foreach name, variant : {
  'cfi_x86_64': ['binary/cfi_x86_64.S', ['--target=x86_64-linux-gnu']],
  'cfi_debug_frame': ['binary/cfi_x86_64.S', ['--target=x86_64-linux-gnu', '-DDEBUG_FRAME']],
  'cfi_arm64': ['binary/cfi_arm64.S', ['--target=aarch64-linux-gnu']],
}
  program = custom_target(
    input: variant[0],
    output: name,
    command: [clang, variant[1], '-fuse-ld=lld', '-nostdlib', '-static', '@INPUT@', '-o', '@OUTPUT@'],
  )
  unit_sources += custom_target(
    input: program,
    output: name + '.c',
    command: [python, files('../tools/embed.py'), name, '@INPUT@', '@OUTPUT@'],
  )
endforeach

subdir('fuzz')
test('unit', executable('unit', unit_sources, c_args: fuzz_inputs, dependencies: [libsonde, criterion]))

subdir('probes')
subdir('workloads')
