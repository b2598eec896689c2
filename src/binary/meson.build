sources += files(
  'cfi.c',
  'cfi_code.c',
  'cfi_step.c',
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
