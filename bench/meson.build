bench_programs = []
foreach name : ['floor', 'counter', 'sampler', 'calls', 'faults', 'threads']
  bench_programs += executable(name, name + '.c', dependencies: threads, build_by_default: false)
endforeach
bench_programs += executable(
  'idlers', '../tests/workloads/idlers.c', dependencies: threads, build_by_default: false,
)
alias_target('bench-programs', bench_programs)
