# Programs to trace. A sanitizer would add calls of its own.
variants = {'': []}
if host_machine.cpu_family() == 'x86_64' and cc.links('int main(void){}', args: '-m32')
  variants += {'-i386': ['-m32', '-static']}
endif

foreach name : [
  'predict_fds', 'predict_files', 'predict_io', 'predict_net', 'predict_process', 'scenes', 'server',
]
  foreach suffix, arguments : variants
    executable(
      name + suffix,
      name + '.c',
      c_args: arguments,
      link_args: arguments,
      dependencies: threads,
      override_options: ['b_sanitize=none', 'b_lto=false'],
    )
  endforeach
endforeach

executable(
  'stacks',
  'stacks.c',
  c_args: ['-O2', '-g', '-fomit-frame-pointer'],
  override_options: ['b_sanitize=none', 'b_lto=false'],
)

executable('jit', 'jit.c', override_options: ['b_sanitize=none', 'b_lto=false'])

executable(
  'large_frame',
  'large_frame.c',
  c_args: ['-O2', '-fno-stack-clash-protection'],
  dependencies: threads,
  override_options: ['b_sanitize=none', 'b_lto=false'],
)
foreach name, pointers : {'busy': '-fomit-frame-pointer', 'busy-fp': '-fno-omit-frame-pointer'}
  executable(
    name,
    'busy.c',
    c_args: ['-O2', '-g', '-fno-optimize-sibling-calls', pointers],
    dependencies: threads,
    override_options: ['b_sanitize=none', 'b_lto=false'],
  )
endforeach
  'ticks',
  'ticks.c',
  link_args: '-no-pie',
  'graph',
  'graph.c',
  c_args: ['-O0', '-g', '-fno-omit-frame-pointer', '-fno-stack-protector'],
  link_args: ['-static', '-nostartfiles', '-Wl,--entry=start'],
  override_options: ['b_sanitize=none', 'b_lto=false'],
)
