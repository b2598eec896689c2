#include "probe/address_target.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/suggest.h"
#include "probe/locate.h"

enum {
	MOST_LISTED = 20
};

/* One of the symbols that answer to a name. */
struct namesake {
	struct region region;
	const char *name;
	bool is_global, is_indirect;
};

typedef VECTOR(struct namesake) namesakes;

static void namesakes_cleanup(namesakes *found)
{
	free(found->items);
}

static const char *target_name(const struct address_target *target)
{
	return target->path ?: "the running kernel";
}

struct error *address_target_open(struct address_target *target, const char *file)
{
	int fd;

	TRY(binary_locate(file, &target->path));

	struct error *error = file_open_regular(AT_FDCWD, target->path, 0, &fd);
	if (error)
		return error_prefix(error, "cannot read %s", target->path);
	TRY(object_open(fd, target->path, "", &target->object));
	if (object_header(target->object)->e_type == ET_REL)
		return error_hint(error_new("%s has not been linked", target->path),
				  "name the program that it goes into, or no file for a module");
	object_functions(target->object, &target->functions);
	return NULL;
}

void address_target_cleanup(struct address_target *target)
{
	kernel_symbols_cleanup(&target->kernel);
	object_cleanup(&target->object);
	free(target->functions.items);
	free(target->path);
}

/* Code that was given no size, such as _init, reaches as far as a report would name it. */
static bool symbol_region(struct address_target *target, const struct symbol *symbol,
			  struct region *ret)
{
	const struct symbol *named =
		symbol->size ? symbol : symbols_find(object_symbols(target->object), symbol->start);

	*ret = (struct region){ .size = named ? named->start + named->size - symbol->start : 0 };
	return object_offset(target->object, symbol->start, &ret->start);
}

/* By the linker's name, with or without its version, or by the name that a report shows. */
static bool name_answers(const char *name, const char *typed)
{
	size_t length = strlen(typed);

	if (!strncmp(name, typed, length) && (!name[length] || name[length] == '@'))
		return true;

	AUTO_FREE char *shown = symbol_demangle(name);
	return shown && !strcmp(shown, typed);
}

static void file_search(struct address_target *target, const char *name, namesakes *found)
{
	struct region region;

	VECTOR_EACH(function, &target->functions) {
		const struct symbol *symbol = &function->symbol;
		if (name_answers(symbol->name, name) && symbol_region(target, symbol, &region))
			*VECTOR_ADD(found) =
				(struct namesake){ region, symbol->name, !function->is_local,
						   function->is_indirect };
	}
	if (found->count)
		return;

	/* A label or a PLT stub; or a variable, which the check of the region then refuses. */
	const struct symbol *other = symbols_named(object_symbols(target->object), name);
	if (other && symbol_region(target, other, &region))
		*VECTOR_ADD(found) = (struct namesake){ region, other->name, true };
}

/* kallsyms gives no sizes, so a function ends where anything else of its module starts. */
static struct region kernel_region(const struct kernel_symbols *kernel,
				   const struct kernel_symbol *symbol)
{
	uint64_t end = UINT64_MAX;

	VECTOR_EACH(other, &kernel->all) {
		uint64_t next = other->address > symbol->address ? other->address : other->padding;
		if (next > symbol->address && next < end && other->is_code &&
		    !strcmp(other->module, symbol->module))
			end = next;
	}
	return (struct region){ symbol->address, end == UINT64_MAX ? 0 : end - symbol->address,
				symbol->module };
}

static struct error *kernel_search(struct address_target *target, const char *name,
				   namesakes *found)
{
	if (!target->kernel.text.size)
		TRY(kernel_symbols_read(&target->kernel));
	VECTOR_EACH(symbol, &target->kernel.all) {
		if (!symbol->is_code || strcmp(symbol->name, name) != 0)
			continue;
		if (symbol->address)
			*VECTOR_ADD(found) =
				(struct namesake){ kernel_region(&target->kernel, symbol),
						   symbol->name, symbol->is_global };
		else
			return error_hint(
				error_new("the kernel hides the address of %s", symbol->name),
				"run as root, with kernel.kptr_restrict below 2");
	}
	return NULL;
}

static int namesakes_compare(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;

	return COMPARE(a->region.start, b->region.start) ?: COMPARE(b->is_global, a->is_global);
}

/* A function may be in several tables, and counts once. */
static void namesakes_order(namesakes *found)
{
	size_t kept = 0;

	VECTOR_SORT(found, namesakes_compare);
	VECTOR_EACH(each, found)
		if (!kept || each->region.start != found->items[kept - 1].region.start)
			found->items[kept++] = *each;
	found->count = kept;
}

static struct error *choices_hint(struct error *error, const char *name, const namesakes *found)
{
	AUTO(buffer) struct buffer list = { 0 };

	for (size_t i = 0; i < MIN(found->count, MOST_LISTED); i++) {
		const struct namesake *each = &found->items[i];
		AUTO_FREE char *signature = symbol_signature(each->name);
		const char *detail = signature ?: each->region.module ?: each->name;
		buffer_printf(&list, "%s'%s #%zu' (%s, at %#" PRIx64, i ? ", " : "", name, i + 1,
			      each->is_global ? "global" : "local", each->region.start);
		if (*detail && strcmp(detail, name) != 0)
			buffer_printf(&list, ", %s", detail);
		buffer_add_char(&list, ')');
	}
	if (found->count > MOST_LISTED)
		buffer_printf(&list, ", and so on to #%zu", found->count);
	return error_hint(error, "choose from %.*s", (int)list.size, list.data);
}

static struct error *name_refuse(const struct address_target *target, const char *name)
{
	struct suggestion suggestion = { .typed = name };
	struct error *error = error_new("%s has no function '%s'", target_name(target), name);

	if (strpbrk(name, "@/"))
		return error_hint(error,
				  "set a symbol off with spaces: 'filter main / 16 @ ./app'");
	if (strlen(name) >= 8 && !name[strspn(name, "0123456789abcdefABCDEF")])
		return error_hint(error, "hexadecimal starts with 0x");
	VECTOR_EACH(function, &target->functions)
		suggestion_consider(&suggestion, function->symbol.name);
	VECTOR_EACH(symbol, &target->kernel.all)
		if (symbol->is_code)
			suggestion_consider(&suggestion, symbol->name);
	if (suggestion.best)
		return error_hint(error, "did you mean '%s'?%s", suggestion.best,
				  target->path ? "" : " For a program's, add @ FILE");
	return error_hint(error, target->path
					 ? "it may have been inlined or stripped, or be a library's"
					 : "for a program's, add @ FILE");
}

static struct error *symbol_find(struct address_target *target, const struct address_term *term,
				 struct region *ret)
{
	AUTO(namesakes) namesakes found = { 0 };
	const struct namesake *chosen = NULL;
	size_t fitting = 0;

	if (target->object)
		file_search(target, term->name, &found);
	else
		TRY(kernel_search(target, term->name, &found));
	if (!found.count)
		return name_refuse(target, term->name);
	namesakes_order(&found);
	VECTOR_EACH(each, &found) {
		if (term->pick == PICK_ONLY || term->pick == each - found.items + 1 ||
		    (term->pick == PICK_GLOBAL && each->is_global)) {
			chosen = each;
			fitting++;
		}
	}

	const char *where = target_name(target), *name = term->name;
	if (fitting > 1)
		return choices_hint(error_new("'%s' is ambiguous: %s has %zu%s of that name", name,
					      where, fitting,
					      term->pick == PICK_GLOBAL ? " global symbols" : ""),
				    name, &found);
	if (!chosen)
		return choices_hint(
			term->pick == PICK_GLOBAL
				? error_new("%s has no global '%s'", where, name)
				: error_new("%s has no '%s #%d'", where, name, term->pick),
			name, &found);
	if (chosen->is_indirect)
		return error_hint(
			error_new("%s in %s only chooses among versions for different CPUs", name,
				  where),
			"name the version that runs, as 'sonde report' shows it");
	*ret = chosen->region;
	return NULL;
}

static struct error *kernel_span(struct address_target *target, struct region *ret)
{
	struct region end = { 0 };

	TRY(symbol_find(target, &(struct address_term){ .name = "_stext", .pick = PICK_ONLY },
			ret));
	TRY(symbol_find(target, &(struct address_term){ .name = "_etext", .pick = PICK_ONLY },
			&end));
	ret->size = end.start - ret->start;
	return NULL;
}

static struct error *code_hint(struct error *error, const struct address_target *target)
{
	AUTO(buffer) struct buffer list = { 0 };
	GElf_Phdr code;

	for (size_t i = 0; object_code_segment(target->object, i, &code); i++)
		buffer_printf(&list, "%s0x%" PRIx64 "/0x%" PRIx64, i ? " and " : "", code.p_offset,
			      code.p_filesz);
	return list.size ? error_hint(error, "its code is at %.*s", (int)list.size, list.data)
			 : error_hint(error, "it has no code");
}

/* What a stripped file still exports may be a sliver of it, so there all the code is taken. */
static struct error *file_span(struct address_target *target, struct region *ret)
{
	uint64_t start = UINT64_MAX, end = 0;
	bool is_stripped = true;
	struct region region;
	GElf_Phdr code;

	VECTOR_EACH(function, &target->functions) {
		if (symbol_region(target, &function->symbol, &region)) {
			start = MIN(start, region.start);
			end = MAX(end, region.start + region.size);
			is_stripped &= !function->is_local;
		}
	}
	for (size_t i = 0; is_stripped && object_code_segment(target->object, i, &code); i++) {
		start = MIN(start, code.p_offset);
		end = MAX(end, code.p_offset + code.p_filesz);
	}
	if (start >= end)
		return error_new("%s has no code for * to cover", target->path);
	*ret = (struct region){ start, end - start };
	return NULL;
}

struct error *address_target_find(struct address_target *target, const struct address_term *term,
				  struct region *ret)
{
	if (term->kind == TERM_SYMBOL)
		return symbol_find(target, term, ret);
	return target->object ? file_span(target, ret) : kernel_span(target, ret);
}

/* A segment is mapped in whole pages. */
static struct error *file_check(const struct address_target *target, uint64_t first, uint64_t last)
{
	uint64_t page = getpagesize();
	bool starts_in_code = false;
	GElf_Phdr code;

	for (size_t i = 0; object_code_segment(target->object, i, &code); i++) {
		uint64_t end = roundup(code.p_offset + code.p_filesz, page);
		if (first < code.p_offset / page * page || first >= end)
			continue;
		if (last < end)
			return NULL;
		starts_in_code = true;
	}
	if (starts_in_code)
		return code_hint(error_new("0x%" PRIx64 "/0x%" PRIx64
					   " does not lie within one mapping of %s",
					   first, last - first + 1, target->path),
				 target);

	struct error *error = error_new("offset 0x%" PRIx64 " is in no mapping of the code of %s",
					first, target->path);
	for (size_t i = 0; object_code_segment(target->object, i, &code); i++) {
		uint64_t offset = first - code.p_vaddr;
		if (offset < code.p_filesz)
			return error_hint(error, "if that is an address, its offset is 0x%" PRIx64,
					  code.p_offset + offset);
	}
	return code_hint(error, target);
}

struct error *address_target_check(const struct address_target *target, struct region region)
{
	uint64_t last;

	if (__builtin_add_overflow(region.start, MAX(region.size, 1) - 1, &last))
		return error_new("0x%" PRIx64 "/0x%" PRIx64 " runs past the last address",
				 region.start, region.size);
	if (target->object)
		return file_check(target, region.start, last);
	if (region.start <= INT64_MAX)
		return error_hint(
			error_new("0x%" PRIx64 " is not an address in the kernel", region.start),
			"for a program, give an offset and add @ FILE");
	return NULL;
}
