project(
  'sonde',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized', 'b_lto=true'],
)

cc = meson.get_compiler('c')
clang = find_program(get_option('clang'), native: true)
python = find_program('python3', native: true)
libbpf = dependency('libbpf', version: '>= 1.1')
threads = dependency('threads')
foreach header : ['capstone/capstone.h', 'perfmon/pfmlib.h', 'Zydis/Zydis.h']
  cc.has_header(header, required: true) # these libraries are loaded on demand
endforeach
libraries = [
  libbpf,
  threads,
  cc.find_library('m'),
  cc.find_library('iberty'),
  dependency('libdeflate'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libtraceevent'),
  dependency('libzstd'),
  dependency('ncursesw', static: true), # loading it is a tenth of a short run
  dependency('zlib'),
]

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSONDE_VERSION="@0@"'.format(meson.project_version()),
  # The exit frees a large heap far quicker than free() does, but a leak checker has to see it done.
  '-DFREES_BEFORE_EXIT=@0@'.format(get_option('b_sanitize') != 'none'),
  # Wide copies of a struct that was just written member by member stall, and sonde makes many.
  '-fno-tree-slp-vectorize',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  # Table rows leave out the members that are zero, and callbacks the parameters they do not need.
  '-Wno-missing-field-initializers',
  '-Wno-unused-parameter',
  language: 'c',
)

# One partition is as quick as several, and GCC says nothing about it.
add_project_link_arguments(cc.get_supported_link_arguments('-flto-partition=one'), language: 'c')

# The tables are full of pointers, and relocating those is a good part of a short run.
add_project_link_arguments(cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'), language: 'c')

subdir('src')

sonde = executable('sonde', 'src/cmd/main.c', dependencies: libsonde, install: true)

# These come from the option tables, so making them takes a sonde that can run here.
if meson.can_run_host_binaries()
  datadir = get_option('datadir')
  man1 = get_option('mandir') / 'man1'
  documents = {
    'sonde.1': [['man'], man1],
    'sonde.bash': [['bash'], datadir / 'bash-completion/completions'],
    '_sonde': [['zsh'], datadir / 'zsh/site-functions'],
  }
  foreach command : [
    'profile', 'trace', 'record', 'report', 'top', 'stat',
    'script', 'pack', 'evlist', 'buildid-list', 'buildid-cache',
    'export', 'diff', 'annotate', 'probe', 'sched', 'mem', 'c2c',
    'list', 'doctor', 'help',
  ]
    documents += {f'sonde-@command@.1': [['man', command], man1]}
  endforeach
  foreach words : [
    ['trace', 'record'], ['stat', 'report'],
    ['sched', 'record'], ['sched', 'latency'], ['sched', 'timehist'],
    ['mem', 'record'], ['mem', 'report'], ['c2c', 'record'], ['c2c', 'report'],
  ]
    documents += {'sonde-@0@.1'.format('-'.join(words)): [['man', words], man1]}
  endforeach
  foreach name, document : documents
    custom_target(
      output: name,
      command: [sonde, 'help', '--format', document[0]],
      capture: true,
      install: true,
      install_dir: document[1],
    )
  endforeach
endif

custom_target(
  input: ['NOTICE', 'LICENSE'],
  output: 'copyright',
  command: ['cat', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'doc/sonde',
)

subdir('tests')
subdir('bench')
