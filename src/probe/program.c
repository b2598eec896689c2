#include "probe/program.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include "probe/kernel_symbols.h"
#include "probe/locate.h"

static bool module_is_file(const char *module)
{
	return module && (strchr(module, '/') || strstr(module, ".ko"));
}

bool probe_search_has_file(const struct probe_search *search)
{
	return search->binary ||
	       (search->module ? module_is_file(search->module) : !!search->vmlinux);
}

static int debug_file_decline(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *path, const char *link, GElf_Word sum, char **ret_path)
{
	return -1;
}

/* A module's symbols and DWARF mean nothing until it is linked, which libdwfl does in memory. */
static struct error *module_link(struct program *program)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = debug_file_decline,
						  .section_address = dwfl_offline_section_address };
	GElf_Addr address;
	GElf_Sym symbol;

	TRY(object_check_alone(program->object));
	program->module = kernel_module_named(program->path);
	program->linker = dwfl_begin(&callbacks);
	program->linked =
		dwfl_report_offline(program->linker, program->module, program->path,
				    fcntl(object_fd(program->object), F_DUPFD_CLOEXEC, 0));
	if (!program->linked || dwfl_report_end(program->linker, NULL, NULL))
		return error_new("cannot read %s: %s", program->path, dwfl_errmsg(-1));
	for (int i = 0, count = dwfl_module_getsymtab(program->linked); i < count; i++) {
		const char *name = dwfl_module_getsym_info(program->linked, i, &symbol, &address,
							   NULL, NULL, NULL);
		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    symbol.st_shndx != SHN_UNDEF)
			*VECTOR_ADD(&program->functions) =
				(struct function_symbol){ { address, symbol.st_size, name },
							  GELF_ST_BIND(symbol.st_info) ==
								  STB_LOCAL };
	}
	return NULL;
}

/* Of aliases, the best comes last: a global one, and then that with the fewest leading '_'. */
static int functions_compare(const void *left, const void *right)
{
	const struct function_symbol *a = left, *b = right;

	return COMPARE(a->symbol.start, b->symbol.start)
		       ?: COMPARE(a->symbol.size, b->symbol.size)
		       ?: COMPARE(b->is_local, a->is_local)
		       ?: COMPARE(strspn(b->symbol.name, "_"), strspn(a->symbol.name, "_"))
		       ?: strcmp(b->symbol.name, a->symbol.name);
}

struct error *program_open(const struct probe_search *search, struct program **ret)
{
	AUTO(program) struct program *program = NEW(struct program);

	program->in_kernel = !search->binary;
	if (search->binary)
		TRY(binary_locate(search->binary, &program->path));
	else if (probe_search_has_file(search))
		program->path = string_format("%s", search->module ?: search->vmlinux);
	else
		return error_hint(
			error_new("lines need a file with DWARF"),
			"name a program with -x, a vmlinux with -k, or a module's file with -m");

	TRY(binary_open(program->path, &program->object));

	const GElf_Ehdr *header = object_header(program->object);
	if (!(program->abi = abi_find(header->e_machine)))
		return error_new("%s is not for x86-64, i386 or arm64", program->path);
	if (header->e_type != ET_REL)
		object_functions(program->object, &program->functions);
	else if (program->in_kernel)
		TRY(module_link(program));
	else
		return error_hint(error_new("%s has not been linked", program->path),
				  "probe the program that it goes into, or name a module with -m");
	VECTOR_SORT(&program->functions, functions_compare);
	*ret = TAKE(program);
	return NULL;
}

void program_free(struct program *program)
{
	units_cleanup(&program->units);
	dwarf_cfi_end(program->frames);
	dwfl_end(program->linker);
	object_cleanup(&program->object);
	free(program->functions.items);
	free(program->module);
	free(program->path);
	free(program);
}

void program_read_dwarf(struct program *program)
{
	Dwarf_Addr bias;

	units_read(program->object,
		   program->linked ? dwfl_module_getdwarf(program->linked, &bias)
				   : object_dwarf_with_locations(program->object),
		   &program->units);
}

struct error *program_lacks_dwarf(const struct program *program, const char *what)
{
	const struct error *why = object_warning(program->object);

	return error_hint(error_new("%s has no DWARF for %s%s%s", program->path, what,
				    why ? ": " : "", why ? why->message : ""),
			  "build it with -g, or install its debug package");
}

const struct function_symbol *program_function_at(const struct program *program, uint64_t address)
{
	size_t low = 0;

	for (size_t high = program->functions.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (program->functions.items[middle].symbol.start > address)
			high = middle;
		else
			low = middle + 1;
	}

	const struct function_symbol *last = low ? &program->functions.items[low - 1] : NULL;
	return last && address - last->symbol.start < MAX(last->symbol.size, 1) ? last : NULL;
}

bool program_symbol(struct program *program, const char *name, struct symbol *ret)
{
	const struct symbol *symbol =
		program->linked ? NULL : symbols_named(object_symbols(program->object), name);

	if (symbol)
		*ret = *symbol;
	return symbol;
}

static bool function_name_is_shared(const struct program *program, const struct symbol *symbol)
{
	VECTOR_EACH(other, &program->functions)
		if (other->symbol.start != symbol->start &&
		    !strcmp(other->symbol.name, symbol->name))
			return true;
	return false;
}

const char *program_kernel_anchor(struct program *program, uint64_t address, uint64_t *ret_offset)
{
	const struct function_symbol *function = program_function_at(program, address);
	struct symbol text;
	GElf_Sym symbol;

	if (function && !function_name_is_shared(program, &function->symbol)) {
		*ret_offset = address - function->symbol.start;
		return function->symbol.name;
	}
	if (program->linked)
		return function ? NULL
				: dwfl_module_addrinfo(program->linked, address, ret_offset,
						       &symbol, NULL, NULL, NULL);
	if (!program_symbol(program, "_stext", &text) || address < text.start)
		return NULL;
	*ret_offset = address - text.start;
	return text.name;
}

bool program_frame_address(struct program *program, uint64_t address, unsigned *ret_register,
			   int64_t *ret_offset)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *steps;
	size_t count;

	if (!program->frames && !program->linked)
		program->frames = object_frames(program->object);
	if ((dwarf_cfi_addrframe(program->frames, address, &frame) &&
	     dwarf_cfi_addrframe(dwarf_getcfi(program->units.dwarf), address, &frame)) ||
	    dwarf_frame_cfa(frame, &steps, &count) || count != 1 || steps->atom != DW_OP_bregx)
		return false;
	*ret_register = steps->number;
	*ret_offset = (int64_t)steps->number2;
	return true;
}
