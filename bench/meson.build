bench_programs = []
foreach name : ['floor', 'counter', 'sampler', 'calls', 'faults', 'threads', 'crowd']
  bench_programs += executable(name, name + '.c', dependencies: threads, build_by_default: false)
endforeach
bench_programs += executable(
  'idlers', '../tests/workloads/idlers.c', dependencies: threads, build_by_default: false,
)
bench_programs += executable('helpers', 'helpers.c', dependencies: libbpf, build_by_default: false)
bench_programs += custom_target(
  input: 'helpers.bpf.c',
  output: 'helpers.bpf.o',
  depend_files: 'helpers.h',
  command: [bpf_compiler, '-c', '@INPUT@', '-o', '@OUTPUT@'],
)
alias_target('bench-programs', bench_programs)
