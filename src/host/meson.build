sources += files(
  'bpf_support.c',
  'build_cache.c',
  'kernel.c',
  'readers.c',
  'system.c',
)
