fs = import('fs')

header_arguments = []
foreach abi : ['x86_64', 'i386', 'arm64']
  headers = get_option('headers_' + abi)
  if not fs.exists(headers / 'asm/unistd.h')
    error(f'the kernel headers of @abi@ are not in @headers@: install them, or set -Dheaders_@abi@')
  endif
  header_arguments += ['--' + abi, headers]
endforeach

spec = []
foreach subject : [
  'common', 'event', 'file', 'io', 'ioctl', 'ipc', 'memory', 'mount', 'net', 'process', 'schedule',
  'security', 'signal', 'system', 'time',
]
  spec += files(f'syscalls/spec/@subject@.spec')
endforeach

syscall_tables = custom_target(
  input: spec,
  output: 'syscall_tables.c',
  command: [
    python, '-B', files('../tools/specgen/specgen.py'),
    '--clang', clang, '--uapi', files('syscalls/spec/uapi.h'), header_arguments,
    '--output', '@OUTPUT@', '@INPUT@',
  ],
  depend_files: files(
    '../tools/specgen/headers.py', '../tools/specgen/syntax.py', '../tools/specgen/tables.py',
  ),
)

bpf_hosts = {'x86_64': ['x86', 'x86_64'], 'aarch64': ['arm64', 'arm64']}
if host_machine.cpu_family() not in bpf_hosts
  error('sonde runs on x86-64 and arm64')
endif
bpf_host = bpf_hosts[host_machine.cpu_family()]

bpf_compiler = [
  clang, '-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-std=gnu17', '-ffreestanding',
  '-Wall', get_option('werror') ? ['-Werror'] : [],
  '-D__TARGET_ARCH_' + bpf_host[0],
  '-fdebug-prefix-map=@0@=.'.format(meson.project_source_root()), '-fdebug-compilation-dir=.',
  '-I', meson.current_source_dir(),
  '-isystem', get_option('headers_' + bpf_host[1]),
  '-idirafter', libbpf.get_variable('includedir'),
]

bpf_objects = []
foreach name, recipe : {
  'tracer_direct': ['tracer', ['-DDIRECT_READS=1', '-DEXTRAS=0']],
  'tracer_direct_extras': ['tracer', ['-DDIRECT_READS=1', '-DEXTRAS=1']],
  'tracer_helpers': ['tracer', ['-DDIRECT_READS=0', '-DEXTRAS=0']],
  'tracer_helpers_extras': ['tracer', ['-DDIRECT_READS=0', '-DEXTRAS=1']],
  'stack_pages_program': ['stack_pages', ['-DPYTHON=1']],
  'native_pages_program': ['stack_pages', ['-DPYTHON=0']],
  'waits_program': ['waits', []],
}
  object = custom_target(
    input: 'capture/bpf' / recipe[0] + '.bpf.c',
    output: name + '.bpf.o',
    depfile: name + '.d',
    command: [bpf_compiler, recipe[1], '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  bpf_objects += custom_target(
    input: object,
    output: name + '.c',
    command: [python, files('../tools/embed.py'), name, '@INPUT@', '@OUTPUT@'],
  )
endforeach

sources = []
foreach folder : [
  'abi', 'analysis', 'base', 'binary', 'capture', 'cli', 'cmd', 'datafile', 'events', 'host',
  'hwtrace', 'machine', 'probe', 'python', 'stack', 'stream', 'syscalls', 'view',
]
  subdir(folder)
endforeach

libsonde = declare_dependency(
  link_with: static_library(
    'sonde', sources, syscall_tables, bpf_objects, dependencies: libraries,
  ),
  include_directories: '.',
  dependencies: libraries,
)
