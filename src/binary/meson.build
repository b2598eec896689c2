sources += files(
  'debug_file.c',
  'debuginfod.c',
  'demangle.c',
  'elf_file.c',
  'elf_symbols.c',
  'kallsyms.c',
  'object.c',
  'plt.c',
  'symbols.c',
)
