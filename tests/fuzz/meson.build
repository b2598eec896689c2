fuzz_targets = ['cfi', 'events', 'names', 'probes', 'recording', 'syscalls']
fuzz_inputs = '-DFUZZ_INPUTS="@0@"'.format(meson.current_source_dir() / 'inputs')

unit_sources += files('fuzz.c', 'replay.c')
foreach target : fuzz_targets
  unit_sources += files(target + '.c')
endforeach

# `./dev fuzz` builds these, with clang and a library that is instrumented.
if get_option('fuzzers')
  fuzz_support = static_library(
    'fuzz_support',
    'fuzz.c',
    '../events/machines.c',
    '../support/check.c',
    '../support/json.c',
    '../support/script.c',
    '../support/tree.c',
    include_directories: '..',
    dependencies: [libsonde, criterion],
  )
  fuzzers = []
  foreach target : fuzz_targets
    fuzzers += executable(
      target,
      [target + '.c', 'libfuzzer.c', '../support/sanitizer.c'],
      c_args: '-DTARGET=fuzz_' + target,
      link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=file_open_regular'],
      link_with: fuzz_support,
      include_directories: '..',
      dependencies: [libsonde, criterion],
    )
  endforeach
  alias_target('fuzzers', fuzzers)
endif
