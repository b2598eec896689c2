#include "stack/walk.h"

#include "stack/registers.h"

#define MOST_FRAMES 8000 /* so that a stack fits in a record */

struct walker {
	struct machine *machine;
	struct places *places;
	const struct register_file *files[2]; /* for 64-bit code, and for 32-bit */
	VECTOR(struct frame) frames;
};

const char *cut_reason(enum cut cut)
{
	static const char *const reasons[CUT_COUNT] = {
		[CUT_TOO_DEEP] = "the stack was longer than its copy",
		[CUT_UNTOUCHED_PAGE] =
			"the kernel's copy stopped at a stack page that was never touched",
		[CUT_NO_RULE] = "some code has no unwind information",
		[CUT_NO_BINARY] = "the binary of some code was not found",
		[CUT_BROKEN] = "the unwind information could not be followed",
	};

	return reasons[cut];
}

struct walker *walker_new(struct machine *machine, struct places *places, const char *arch)
{
	struct walker *walker = NEW(struct walker);

	*walker = (struct walker){ machine,
				   places,
				   { register_file_find(arch, PERF_SAMPLE_REGS_ABI_64),
				     register_file_find(arch, PERF_SAMPLE_REGS_ABI_32) } };
	return walker;
}

void walker_free(struct walker *walker)
{
	free(walker->frames.items);
	free(walker);
}

uint64_t walker_register_mask(const char *arch)
{
	const struct register_file *file = register_file_find(arch, PERF_SAMPLE_REGS_ABI_64);

	return file ? file->sampled : 0;
}

/* A guest's and a hypervisor's addresses mean nothing in the host's maps. */
static struct place place_find(struct walker *walker, uint32_t pid, unsigned mode, uint64_t address,
			       bool is_return)
{
	struct place place = { NULL, address, mode == PERF_RECORD_MISC_KERNEL, is_return };
	const struct mapping *mapping =
		place.in_kernel || mode == PERF_RECORD_MISC_USER
			? machine_mapping(walker->machine, pid, place.in_kernel,
					  address - is_return)
			: NULL;

	if (mapping) {
		place.module = mapping->module;
		place.offset = address - mapping->start + mapping->offset;
	}
	return place;
}

struct frame walker_leaf(struct walker *walker, const struct perf_record *sample)
{
	uint64_t ip = sample->sample.ip;

	return (struct frame){ ip, places_intern(walker->places,
						 place_find(walker, sample->pid,
							    perf_record_mode(sample), ip, false)) };
}

static unsigned context_mode(uint64_t context)
{
	if (context == PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return context == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_HYPERVISOR;
}

static enum cut callchain_walk(struct walker *walker, const struct perf_record *sample,
			       bool kernel_only)
{
	struct words chain = sample->sample.callchain;
	unsigned mode = PERF_RECORD_MISC_USER;
	bool is_return = false;

	for (size_t i = 0; i < chain.count; i++) {
		uint64_t address = chain.items[i];
		if (address >= PERF_CONTEXT_MAX) {
			mode = context_mode(address);
			is_return = false;
		} else if (i + 1 == chain.count && address > CUT_MARK &&
			   address < CUT_MARK + CUT_COUNT) {
			return address - CUT_MARK;
		} else if (!kernel_only || mode != PERF_RECORD_MISC_USER) {
			struct place place =
				place_find(walker, sample->pid, mode, address, is_return);
			*VECTOR_ADD(&walker->frames) =
				(struct frame){ address, places_intern(walker->places, place) };
			is_return = true;
		}
	}
	return CUT_NONE;
}

/* JITs keep frame pointers in place of unwind information. */
static enum step pointer_step(const struct register_file *file, const struct stack_copy *stack,
			      struct registers *registers)
{
	uint64_t frame = registers->values[file->fp], at = frame - stack->start;

	if (!(registers->known >> file->fp & 1) || frame < registers->values[file->sp] ||
	    frame % file->word)
		return STEP_NO_RULE;
	if (at > stack->bytes.size || stack->bytes.size - at < 2 * file->word)
		return STEP_PAST_COPY;

	*registers = (struct registers){ .known = 1U << file->fp | 1U << file->sp };
	memcpy(&registers->values[file->fp], stack->bytes.data + at, file->word);
	memcpy(&registers->pc, stack->bytes.data + at + file->word, file->word);
	registers->values[file->sp] = frame + 2 * file->word;
	return STEP_TAKEN;
}

static enum cut step_cut(enum step step, const struct sample *sample)
{
	if (step == STEP_PAST_COPY)
		return sample->stack.size < sample->stack_asked ? CUT_UNTOUCHED_PAGE : CUT_TOO_DEEP;
	if (step == STEP_ROOT)
		return CUT_NONE;
	return step == STEP_NO_RULE ? CUT_NO_RULE : CUT_BROKEN;
}

static enum cut stack_unwind(struct walker *walker, const struct perf_record *sample,
			     const struct register_file *file, struct registers *registers)
{
	struct stack_copy stack = { registers->values[file->sp], sample->sample.stack };

	for (bool first = true; walker->frames.count < MOST_FRAMES; first = false) {
		uint64_t pc = registers->pc, address;
		struct place place = place_find(walker, sample->pid, PERF_RECORD_MISC_USER, pc,
						!registers->interrupted);
		/* What lies in no code is no frame. During an execve, the old program has gone. */
		if (!place.module && !first)
			return CUT_BROKEN;
		if (!place.module && perf_record_mode(sample) == PERF_RECORD_MISC_KERNEL)
			return CUT_NONE;

		struct object *object = place.module ? module_object(place.module) : NULL;
		bool is_jit = place.module && place.module->kind == MODULE_JIT;
		enum step step = STEP_NO_RULE;
		if (is_jit)
			step = pointer_step(file, &stack, registers);
		else if (object && object_address(object, place.offset - place.is_return, &address))
			step = cfi_step(object, address, &stack, registers);

		/* A handler returns to the start of the signal trampoline, which never called it.
		 */
		place.is_return &= step != STEP_TAKEN || !registers->interrupted;
		*VECTOR_ADD(&walker->frames) =
			(struct frame){ pc, places_intern(walker->places, place), true };
		if (step != STEP_TAKEN)
			return object || is_jit ? step_cut(step, &sample->sample) : CUT_NO_BINARY;
	}
	return CUT_TOO_DEEP;
}

struct stack walker_stack(struct walker *walker, const struct perf_record *sample)
{
	const struct sample_registers *sampled = &sample->sample.user_registers;
	const struct register_file *file = walker->files[sampled->abi == PERF_SAMPLE_REGS_ABI_32];
	struct registers registers;
	bool unwinds =
		sample->sample.stack_asked && file && registers_load(file, sampled, &registers);

	walker->frames.count = 0;
	enum cut cut = callchain_walk(walker, sample, unwinds);
	if (unwinds)
		cut = stack_unwind(walker, sample, file, &registers);
	if (!walker->frames.count)
		*VECTOR_ADD(&walker->frames) = walker_leaf(walker, sample);
	return (struct stack){ walker->frames.items, walker->frames.count, cut };
}
