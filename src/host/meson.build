sources += files(
  'bpf_support.c',
  'build_cache.c',
  'folder.c',
  'kernel.c',
  'pmu.c',
  'ptrace_support.c',
  'readers.c',
  'system.c',
  'tracefs.c',
)
