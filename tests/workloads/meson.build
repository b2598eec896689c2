# Programs to trace and to profile. A sanitizer would add calls and frames of its own.
variants = {'': []}
if host_machine.cpu_family() == 'x86_64' and cc.links('int main(void){}', args: '-m32')
  variants += {'-i386': ['-m32', '-static']}
endif

# Each program's source, its flags, and perhaps more for the linker.
optimised = ['-O2', '-g', '-fomit-frame-pointer']
workloads = {
  'busy': ['busy.c', optimised + '-fno-optimize-sibling-calls'],
  'busy-fp': ['busy.c', ['-O2', '-g', '-fno-optimize-sibling-calls', '-fno-omit-frame-pointer']],
  'frames': ['frames.c', optimised],
  'frames-static': ['frames.c', optimised + '-static'],
  'future_python': ['future_python.c', optimised, ['-rdynamic']],
  'counted': ['counted.c', []],
  'graph': [
    'graph.c',
    ['-O0', '-g', '-fno-omit-frame-pointer', '-fno-stack-protector'],
    ['-static', '-nostartfiles', '-Wl,--entry=start,--eh-frame-hdr'],
  ],
  'grows': ['grows.c', optimised],
  'idlers': ['idlers.c', optimised + '-fno-optimize-sibling-calls'],
  'jit': ['jit.c', []],
  'large_frame': ['large_frame.c', optimised + '-fno-stack-clash-protection'],
  'manners': ['manners.c', []],
  'stacks': ['stacks.c', optimised],
  'tally': ['tally.c', ['-O0']],
  'ticks': ['ticks.c', [], ['-no-pie']],
}
foreach name : [
  'predict_fds', 'predict_files', 'predict_io', 'predict_net', 'predict_process', 'scenes', 'server',
]
  foreach suffix, flags : variants
    workloads += {name + suffix: [name + '.c', flags]}
  endforeach
endforeach
callers = ['-O2', '-g', '-fno-optimize-sibling-calls', '-fno-stack-clash-protection']
framed = callers + '-fno-omit-frame-pointer'
workloads += {'callers-fp-static': ['callers.c', framed + '-static']}
foreach suffix, flags : variants
  workloads += {
    'callers' + suffix: ['callers.c', callers + '-fomit-frame-pointer' + flags],
    'callers-fp' + suffix: ['callers.c', framed + flags],
  }
endforeach

if host_machine.cpu_family() == 'aarch64'
  workloads += {'instructions': ['instructions.S', [], ['-static', '-nostdlib', '-Wl,--eh-frame-hdr']]}
endif

foreach name, recipe : workloads
  executable(
    name,
    recipe[0],
    c_args: recipe[1],
    link_args: recipe[1] + recipe.get(2, []),
    dependencies: threads,
    override_options: ['b_sanitize=none', 'b_lto=false'],
  )
endforeach

shared_module(
  'intel_vendor',
  'intel_vendor.c',
  name_prefix: '',
  override_options: ['b_sanitize=none', 'b_lto=false'],
)
