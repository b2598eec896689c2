bench_programs = []
foreach name : ['floor', 'calls']
  bench_programs += executable(name, name + '.c', build_by_default: false)
endforeach
alias_target('bench-programs', bench_programs)
