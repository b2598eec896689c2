#include "probe/resolve.h"

#include <inttypes.h>

#include "host/kernel.h"
#include "probe/arguments.h"
#include "probe/exits.h"
#include "probe/site.h"

/* A return probe works by putting an address of the kernel's in place of the return address. */
static struct error *return_danger(const struct program *program, const struct point *point)
{
	static const struct {
		const char *reason, *names[8];
	} dangers[] = {
		{ "it returns twice",
		  { "setjmp", "sigsetjmp", "vfork", "getcontext", "swapcontext" } },
		{ "it unwinds the stack",
		  { "cxa_throw", "cxa_rethrow", "Unwind_RaiseException", "Unwind_Resume",
		    "Unwind_ForcedUnwind" } },
		{ "it finds its caller by the return address",
		  { "dlopen", "dlmopen", "dlsym", "dlvsym" } },
	};
	const struct object *object = program->object;
	const char *name = point->name + strspn(point->name, "_"), *reason = NULL;

	if (program->in_kernel)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(dangers); i++)
		for (const char *const *other = dangers[i].names; *other; other++)
			if (!strcmp(name, *other))
				reason = dangers[i].reason;
	if (point->address == object_header(object)->e_entry)
		reason = "nothing calls it, so it has no return address";
	if ((object_has_section(object, ".go.buildinfo") ||
	     object_has_section(object, ".gopclntab") ||
	     object_has_section(object, ".note.go.buildid")) &&
	    !(point->unit && entry_is_c_family(&point_function(point)->entry)))
		reason =
			"Go moves its stacks, and aborts at a return address that it does not know";
	return reason ? error_new("a return probe on %s would break the program: %s", point->name,
				  reason)
		      : NULL;
}

static struct error *site_place(struct program *program, uint64_t address, struct probe_site *site)
{
	if (!program->in_kernel) {
		site->path = string_format("%s", program->path);
		return object_offset(program->object, address, &site->offset)
			       ? NULL
			       : error_new("%s has no code at 0x%" PRIx64, program->path, address);
	}

	const char *anchor = program_kernel_anchor(program, address, &site->offset);
	if (!anchor)
		return error_new("no symbol of %s leads to %s alone", program->path,
				 site->function);
	site->symbol =
		string_format("%s%s%s", program->module ?: "", program->module ? ":" : "", anchor);
	return NULL;
}

static struct error *site_add(struct program *program, const struct probe_spec *spec,
			      bool wants_calls, struct point *point, probe_sites *sites)
{
	struct probe_site *site = probe_site_add(sites);

	site->function = string_format("%s", point->name);
	site->is_return = spec->is_return;
	site->is_entry = point->is_entry;
	site->note = TAKE(point->note);
	site->no_return = point->is_entry ? return_danger(program, point) : NULL;
	if (site->is_return && site->no_return)
		return TAKE(site->no_return);
	TRY(site_place(program, point->address, site));
	arguments_add(&(struct viewpoint){ program, point, spec->is_return }, spec, wants_calls,
		      site);
	return NULL;
}

/* The kernel frees its __init code once it has booted. */
static bool point_is_discarded(struct program *program, const struct point *point)
{
	struct symbol start, end;

	return program->in_kernel && program_symbol(program, "_sinittext", &start) &&
	       point->address >= start.start &&
	       (!program_symbol(program, "_einittext", &end) || point->address < end.start);
}

static bool vmlinux_is_stranger(const struct program *program)
{
	const struct build_id *own = object_build_id(program->object), running = kernel_build_id();

	return program->in_kernel && !program->module && own->size && running.size &&
	       !build_id_equal(own, &running);
}

static void site_note(struct probe_site *site, struct error *note)
{
	AUTO(error) struct error *earlier = site->note;

	site->note = earlier ? error_prefix(note, "%s; also", earlier->message) : note;
}

/* Whether one ever does cannot be known, so this only warns. */
static void exceptions_warn(struct probe_site *first, const struct probe_site *end)
{
	AUTO(exit_finder) struct exit_finder finder = { 0 };

	for (struct probe_site *site = first; site < end; site++) {
		AUTO(probe_exits) struct probe_exits exits = { 0 };
		AUTO(error) struct error *unknown = probe_exits_find(&finder, site, &exits);
		if (exits.may_unwind)
			site_note(
				site,
				error_hint(error_new("an exception that passes through %s will "
						     "abort the program while its return is probed",
						     site->function),
					   "trace --probe shows its returns safely"));
	}
}

struct error *probe_file_resolve(const struct probe_spec *spec, const struct probe_search *search,
				 probe_sites *sites)
{
	AUTO(program) struct program *program = NULL;
	AUTO(point_list) point_list points = { 0 };
	size_t first = sites->count, inlined = 0;

	TRY(program_open(search, &program));
	program_read_dwarf(program);
	TRY(points_find(program, spec, &points));
	VECTOR_EACH(point, &points) {
		if (spec->is_return && !point->is_entry)
			inlined++;
		else if (!point_is_discarded(program, point))
			TRY(site_add(program, spec, search->wants_calls, point, sites));
	}
	if (sites->count == first && inlined)
		return error_hint(
			error_new("%s is inlined, or is not the start of a function, so it has no "
				  "return to probe",
				  spec->function),
			"probe one of its lines, which probe -L shows, or its caller");
	if (sites->count == first)
		return error_new("%s runs only while the kernel boots",
				 spec->function ?: spec->file);
	if (spec->is_return && !program->in_kernel)
		exceptions_warn(&sites->items[first], sites->items + sites->count);
	if (inlined)
		site_note(
			&sites->items[first],
			error_new("%s is also inlined in %zu place%s, where no return will be seen",
				  spec->function, inlined, inlined == 1 ? "" : "s"));
	if (vmlinux_is_stranger(program))
		site_note(&sites->items[first],
			  error_new("%s is not the kernel that is running", program->path));
	return NULL;
}
