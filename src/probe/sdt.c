#include "probe/sdt.h"

#include <ctype.h>
#include <fnmatch.h>
#include <gelf.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/suggest.h"
#include "binary/object.h"
#include "probe/locate.h"
#include "probe/sdt_operand.h"
#include "probe/site.h"

enum {
	NOTE_STAPSDT = 3
};

/* One place of a marker. The strings are the file's. */
struct marker {
	uint64_t address, semaphore;
	const char *provider, *name, *operands;
};

struct marked_file {
	char *path;
	struct object *object;
	Elf *elf;
	GElf_Ehdr header;
	VECTOR(struct marker) markers;
};

static void marked_file_cleanup(struct marked_file *file)
{
	free(file->markers.items);
	elf_end(file->elf);
	object_cleanup(&file->object);
	free(file->path);
}

static Elf_Scn *section_find(const struct marked_file *file, const char *name, GElf_Shdr *ret)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, ret) &&
		    !strcmp(elf_strptr(file->elf, names, ret->sh_name) ?: "", name))
			return section;
	return NULL;
}

/* `base` is where .stapsdt.base is now, or 0. The note has where it was before any prelinking. */
static struct error *note_take(struct marked_file *file, struct bytes note, uint64_t base)
{
	bool is_wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
	struct cursor cursor = { note };
	uint64_t words[3];

	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);

	uint64_t shift = base ? base - words[1] : 0;
	struct marker marker = { words[0] + shift, words[2] ? words[2] + shift : 0 };
	marker.provider = cursor_string(&cursor);
	marker.name = cursor_string(&cursor);
	marker.operands = cursor_string(&cursor);
	if (cursor.overrun)
		return error_new("a note of an SDT marker in %s is cut short", file->path);
	if (words[0]) /* or else the linker dropped its code */
		*VECTOR_ADD(&file->markers) = marker;
	return NULL;
}

static struct error *marked_file_open(const char *binary, struct marked_file *file)
{
	GElf_Shdr header;
	GElf_Nhdr note;

	TRY(binary_locate(binary, &file->path));
	TRY(binary_open(file->path, &file->object));
	file->elf = elf_begin(object_fd(file->object), ELF_C_READ, NULL);
	if (!gelf_getehdr(file->elf, &file->header))
		return error_new("cannot read %s: %s", file->path, elf_errmsg(-1));

	uint64_t base = section_find(file, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Data *notes = elf_getdata(section_find(file, ".note.stapsdt", &header), NULL);
	for (size_t at = 0, name, body; (at = gelf_getnote(notes, at, &note, &name, &body));) {
		const uint8_t *bytes = notes->d_buf;
		if (note.n_type == NOTE_STAPSDT && note.n_namesz == sizeof "stapsdt" &&
		    !memcmp(bytes + name, "stapsdt", sizeof "stapsdt"))
			TRY(note_take(file, (struct bytes){ bytes + body, note.n_descsz }, base));
	}
	return NULL;
}

/* The note has only the name, so statics that share one cannot be told apart. */
static struct error *global_find(const struct marked_file *file, struct bytes symbol, uint64_t *ret)
{
	AUTO_FREE char *name = string_format("%.*s", (int)symbol.size, symbol.data);
	GElf_Shdr header = { 0 };
	Elf_Data *table = elf_getdata(section_find(file, ".symtab", &header)
					      ?: section_find(file, ".dynsym", &header),
				      NULL);
	size_t count = 0;
	GElf_Sym entry;

	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		const char *other = elf_strptr(file->elf, header.sh_link, entry.st_name) ?: "";
		if (entry.st_shndx != SHN_UNDEF && !strcmp(other, name)) {
			*ret = entry.st_value;
			count++;
		}
	}
	if (count == 1)
		return NULL;
	return error_new("it is in the variable '%s', and the file has %s of that name", name,
			 count ? "several symbols" : "no symbol");
}

/* `cast` is a type of tracefs, a bare "u", "s" or "x", or NULL. */
static struct error *operand_read(const struct marked_file *file, const struct marker *marker,
				  const char *text, const char *cast, const struct probe_site *site,
				  struct probe_argument *argument)
{
	struct sdt_operand operand;
	AUTO_FREE char *place = NULL;
	uint64_t address = 0;

	TRY(sdt_operand_parse(text, file->header.e_machine, &operand));
	switch (operand.kind) {
	case SDT_REGISTER:
		place = string_format("%%%s", operand.reg);
		break;
	case SDT_CONSTANT:
		place = string_format("\\%" PRId64, operand.number);
		break;
	case SDT_MEMORY:
		place = string_format("%+" PRId64 "(%%%s)", operand.number, operand.reg);
		break;
	case SDT_GLOBAL:
		/* The kernel adds this to the probe's address, less the probe's offset. */
		TRY(global_find(file, operand.symbol, &address));
		place = string_format("@+%#" PRIx64,
				      address + operand.number - marker->address + site->offset);
		break;
	}

	const char *type = cast ?: operand.is_float ? "x" : operand.is_signed ? "s" : "u";
	argument->style = probe_type_style(type);
	if (probe_type_is_sequence(type))
		argument->fetch = string_format("+0(%s):%s", place, type);
	else if (type[1])
		argument->fetch = string_format("%s:%s", place, type);
	else
		argument->fetch = string_format("%s:%s%u", place, type, operand.size * 8);
	return NULL;
}

/* Adds the operand that the request names; without a request, all of them. */
static void operands_add(const struct marked_file *file, const struct marker *marker,
			 const struct probe_request *request, struct probe_site *site)
{
	size_t before = site->arguments.count;
	unsigned count = 0;

	for (const char *at = marker->operands; *(at += strspn(at, " "));) {
		AUTO_FREE char *text = string_format("%.*s", (int)sdt_operand_length(at), at);
		AUTO_FREE char *name = string_format("arg%u", ++count);

		at += strlen(text);
		if (request && strcmp(request->text, name) != 0)
			continue;
		struct probe_argument *argument =
			probe_argument_add(site, name, request ? request->field : NULL);
		argument->fault = operand_read(file, marker, text, request ? request->type : NULL,
					       site, argument);
	}
	if (!request || site->arguments.count > before)
		return;

	struct probe_argument *absent = probe_argument_add(site, request->text, request->field);
	absent->fault = probe_mistake(
		error_new("a marker has only its operands, from arg1, and this one has %u", count));
}

/* A note may hold any text, and a blank in a name would change what tracefs is told. */
static char *name_tame(char *name)
{
	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	return name;
}

static struct error *site_add(const struct marked_file *file, const struct marker *marker,
			      const struct probe_spec *spec, probe_sites *sites)
{
	struct probe_site *site = probe_site_add(sites);

	site->group = name_tame(string_format("sdt_%s", marker->provider));
	site->name = name_tame(string_format("%s", marker->name));
	site->function = string_format("%%%s:%s", marker->provider, marker->name);
	site->path = string_format("%s", file->path);
	if (!object_offset(file->object, marker->address, &site->offset) ||
	    (marker->semaphore &&
	     !object_offset(file->object, marker->semaphore, &site->semaphore)))
		return error_new("the marker %s, or its semaphore, is in no loaded part of %s",
				 site->function, file->path);

	if (!spec->requests.count)
		operands_add(file, marker, NULL, site);
	VECTOR_EACH(request, &spec->requests)
		if (request->kind == PROBE_REQUEST_RAW)
			probe_argument_add_raw(site, request);
		else
			operands_add(file, marker,
				     request->kind == PROBE_REQUEST_VARIABLE ? request : NULL,
				     site);
	return NULL;
}

static struct error *absence_explain(const struct marked_file *file, const struct probe_spec *spec)
{
	struct suggestion near = { spec->function };

	if (!file->markers.count)
		return error_new("%s has no SDT markers", file->path);
	VECTOR_EACH(marker, &file->markers)
		suggestion_consider(&near, marker->name);

	struct error *error =
		error_new("%s has no SDT marker '%s%s%s'", file->path, spec->provider ?: "",
			  spec->provider ? ":" : "", spec->function);
	VECTOR_EACH(marker, &file->markers)
		if (marker->name == near.best)
			return error_hint(error, "did you mean %%%s:%s?", marker->provider,
					  marker->name);
	return error_hint(error, "`sonde probe -x %s -F '%%*'` lists them", file->path);
}

struct error *sdt_resolve(const struct probe_spec *spec, const struct probe_search *search,
			  probe_sites *sites)
{
	AUTO(marked_file) struct marked_file file = { 0 };
	size_t before = sites->count;

	if (!spec->file && !search->binary)
		return error_hint(error_new("an SDT marker is in a program or a library"),
				  search->wants_calls ? "name it first: BINARY:%%PROVIDER:MARKER"
						      : "name it with -x");
	TRY(marked_file_open(spec->file ?: search->binary, &file));
	VECTOR_EACH(marker, &file.markers)
		if (!fnmatch(spec->function, marker->name, 0) &&
		    !fnmatch(spec->provider ?: "*", marker->provider, 0))
			TRY(site_add(&file, marker, spec, sites));
	return sites->count > before ? NULL : absence_explain(&file, spec);
}

static int marker_compare(const void *a, const void *b)
{
	const struct marker *first = a, *second = b;

	return strcmp(first->provider, second->provider) ?: strcmp(first->name, second->name);
}

struct error *sdt_names(const char *binary, probe_names *names)
{
	AUTO(marked_file) struct marked_file file = { 0 };

	TRY(marked_file_open(binary, &file));
	VECTOR_SORT(&file.markers, marker_compare);
	VECTOR_EACH(marker, &file.markers)
		if (marker == file.markers.items || marker_compare(marker - 1, marker))
			*VECTOR_ADD(names) =
				string_format("%%%s:%s", marker->provider, marker->name);
	return NULL;
}
