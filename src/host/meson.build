sources += files(
  'bpf_support.c',
  'build_cache.c',
  'folder.c',
  'kernel.c',
  'perf_support.c',
  'pmu.c',
  'ptrace_support.c',
  'readers.c',
  'situation.c',
  'system.c',
  'topology.c',
  'tracefs.c',
)
