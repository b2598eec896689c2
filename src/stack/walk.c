#include "stack/walk.h"

#include "stack/branch_history.h"
#include "stack/lbr.h"
#include "stack/registers.h"
#include "stack/trails.h"

#define MOST_FRAMES 8000 /* so that a stack fits in a record */

#define SITE_BITS 14
#define CALLER_BITS 13
#define FRESH_CALLERS 12 /* those nearer the root were most likely in the last sample too */
#define PREFETCHED_STACK 3072
#define MOST_SIGNAL_FRAME 65536
#define MODE_EITHER (PERF_RECORD_MISC_CPUMODE_MASK + 1) /* a branch does not say which it is in */

/* A place that a walk has been to. */
struct site {
	struct module *module;
	uint64_t key; /* twice its offset, plus one for a return address */
	const struct place *place;
	const struct rule *rule; /* NULL if the module is not an object that we have */
};

/* An address of a callchain, as it was in one version of the machine. */
struct known_address {
	uint64_t address, version;
	uint32_t pid, mode;
	const struct place *place;
};

struct walker {
	struct machine *machine;
	struct places *places;
	const struct register_file *files[2]; /* for 64-bit code, and for 32-bit */
	VECTOR(struct frame) frames;
	VECTOR(struct registers) registers;
	bool keeps_registers;
	struct trails *trails;	       /* or NULL */
	struct site *sites;	       /* a cache, with one way */
	struct known_address *callers; /* another */
	struct known_address leaf;     /* which is asked for alone, and then with its stack */
	struct {
		struct mapping mapping;
		uint64_t version;
		uint32_t pid;
	} recent; /* of user space, which most likely has the next address too */
	struct lbr lbr;
	bool shows_history;
	struct branch_history history;
	VECTOR(struct frame) retraced;
};

struct walker *walker_new(struct machine *machine, struct places *places, const char *arch)
{
	struct walker *walker = NEW(struct walker);

	*walker = (struct walker){ machine,
				   places,
				   { register_file_find(arch, PERF_SAMPLE_REGS_ABI_64),
				     register_file_find(arch, PERF_SAMPLE_REGS_ABI_32) } };
	walker->sites = memory_new(1 << SITE_BITS, sizeof *walker->sites);
	walker->callers = memory_new(1 << CALLER_BITS, sizeof *walker->callers);
	return walker;
}

void walker_free(struct walker *walker)
{
	free(walker->frames.items);
	free(walker->registers.items);
	free(walker->history.branches.items);
	free(walker->retraced.items);
	trails_cleanup(&walker->trails);
	lbr_cleanup(&walker->lbr);
	free(walker->sites);
	free(walker->callers);
	free(walker);
}

void walker_use_branches(struct walker *walker, struct branch_use use)
{
	walker->lbr.depth = lbr_depth(use.facts);
	walker->lbr.stitches = use.stitches;
	walker->shows_history = use.as_history;
}

void walker_keep_registers(struct walker *walker)
{
	walker->keeps_registers = true;
}

void walker_keep_trails(struct walker *walker)
{
	walker->trails = walker->trails ?: trails_new();
}

uint64_t walker_register_mask(const char *arch)
{
	const struct register_file *file = register_file_find(arch, PERF_SAMPLE_REGS_ABI_64);

	return file ? file->sampled : 0;
}

/* A guest's and a hypervisor's addresses mean nothing in the host's maps. */
ALWAYS_INLINE const struct mapping *mapping_find(struct walker *walker,
						 const struct perf_record *sample, unsigned mode,
						 uint64_t address)
{
	typeof(walker->recent) *recent = &walker->recent;
	uint64_t version = machine_version(walker->machine);

	if (mode != PERF_RECORD_MISC_USER)
		return mode == PERF_RECORD_MISC_KERNEL
			       ? machine_mapping(walker->machine, sample->pid, true, address)
			       : NULL;
	if (mapping_has(&recent->mapping, address) && recent->version == version &&
	    recent->pid == sample->pid)
		return &recent->mapping;

	const struct mapping *mapping =
		machine_mapping(walker->machine, sample->pid, false, address);
	if (mapping)
		*recent = (typeof(*recent)){ *mapping, version, sample->pid };
	return mapping;
}

ALWAYS_INLINE const struct place *place_find(struct walker *walker,
					     const struct perf_record *sample,
					     const struct mapping *mapping, unsigned mode,
					     uint64_t address, bool is_return)
{
	struct place place = { NULL, address, mode == PERF_RECORD_MISC_KERNEL, is_return };

	if (mapping) {
		place.module = mapping->module;
		place.offset = address - mapping->start + mapping->offset;
	}
	if (mapping && mapping->module->kind == MODULE_JIT)
		place.jit_symbol =
			module_jit_symbol(place.module, address - is_return, sample->time);
	return places_intern(walker->places, &place);
}

ALWAYS_INLINE bool place_is_known(const struct known_address *known, uint64_t version,
				  const struct perf_record *sample, unsigned mode, uint64_t address)
{
	return known->address == address && known->version == version &&
	       known->pid == sample->pid && known->mode == mode && known->place;
}

/* It keeps no JIT code, whose names change with time alone, and no strays, which seldom recur. */
ALWAYS_INLINE const struct place *place_recall(struct walker *walker, struct known_address *known,
					       const struct perf_record *sample, unsigned mode,
					       uint64_t address, bool is_return)
{
	uint64_t version = machine_version(walker->machine);

	if (place_is_known(known, version, sample, mode, address))
		return known->place;

	const struct mapping *mapping = mapping_find(walker, sample, mode, address - is_return);
	const struct place *place = place_find(walker, sample, mapping, mode, address, is_return);
	if (mapping && mapping->module->kind != MODULE_JIT)
		*known = (struct known_address){ address, version, sample->pid, mode, place };
	return place;
}

static struct frame virtual_frame_find(struct walker *walker, uint64_t address)
{
	const struct virtual_place *found = machine_virtual(walker->machine, address);
	struct place place = { .offset = address };

	if (found)
		place = (struct place){ found->module, found->line, .jit_symbol = found->symbol };
	return (struct frame){ address, places_intern(walker->places, &place) };
}

static bool chain_has_virtual_at(struct words chain, size_t index)
{
	return index < chain.count && address_is_virtual(chain.items[index]);
}

static struct known_address *caller_slot(const struct walker *walker,
					 const struct perf_record *sample, uint64_t address)
{
	uint64_t hash = (address + sample->pid) * UINT64_C(0x9e3779b97f4a7c15);

	return &walker->callers[hash >> (64 - CALLER_BITS)];
}

struct frame walker_leaf(struct walker *walker, const struct perf_record *sample)
{
	struct words chain = sample->sample.callchain;
	uint64_t ip = sample->sample.ip;

	/* Its stack is likely to be asked for next. */
	if (chain.count >= FRESH_CALLERS)
		for (size_t i = 2; i < FRESH_CALLERS; i++)
			PREFETCH(caller_slot(walker, sample, chain.items[i]));
	else if (chain.count)
		for (size_t i = 2; i < 4; i++)
			PREFETCH(caller_slot(walker, sample, chain.items[MIN(i, chain.count - 1)]));
	if (chain.count) /* which is how a broken chain ends */
		places_expect_stray(walker->places, chain.items[chain.count - 1]);
	if (chain_has_virtual_at(chain, 1) && chain.items[0] >= PERF_CONTEXT_MAX)
		return virtual_frame_find(walker, chain.items[1]);
	return (struct frame){ ip, place_recall(walker, &walker->leaf, sample,
						perf_record_mode(sample), ip, false) };
}

static unsigned context_mode(uint64_t context)
{
	if (context == PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	return context == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_HYPERVISOR;
}

struct frame walker_branch_end(struct walker *walker, const struct perf_record *sample,
			       uint64_t address)
{
	struct known_address *known = caller_slot(walker, sample, address);
	uint64_t version = machine_version(walker->machine);

	if (place_is_known(known, version, sample, MODE_EITHER, address))
		return (struct frame){ address, known->place };

	const struct mapping *mapping =
		mapping_find(walker, sample, PERF_RECORD_MISC_USER, address);
	bool in_kernel = false;
	if (!mapping) {
		mapping = mapping_find(walker, sample, PERF_RECORD_MISC_KERNEL, address);
		if (mapping && !mapping->start && (int64_t)address >= 0)
			mapping = NULL; /* old recordings have the kernel start at 0 */
		in_kernel = mapping || (int64_t)address < 0;
	}

	const struct place *place = place_find(
		walker, sample, mapping,
		in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, address, false);
	if (!mapping || mapping->module->kind != MODULE_JIT)
		*known =
			(struct known_address){ address, version, sample->pid, MODE_EITHER, place };
	return (struct frame){ address, place };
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
			/* Those around a run of virtual frames are there for perf alone. */
			if (chain_has_virtual_at(chain, i + 1) ||
			    chain_has_virtual_at(chain, i - 1))
				continue;
			mode = context_mode(address);
			is_return = false;
		} else if (address_is_virtual(address)) {
			*VECTOR_ADD(&walker->frames) = virtual_frame_find(walker, address);
			mode = PERF_RECORD_MISC_USER;
			/* A Python frame stands for the native one that made a call to it. */
			is_return = place_is_virtual(
				walker->frames.items[walker->frames.count - 1].place,
				VIRTUAL_PYTHON);
		} else if (i + 1 == chain.count && address > CUT_MARK &&
			   address < CUT_MARK + CUT_COUNT) {
			return address - CUT_MARK;
		} else if (!kernel_only || mode != PERF_RECORD_MISC_USER) {
			struct known_address *known =
				is_return ? caller_slot(walker, sample, address) : &walker->leaf;
			const struct place *place =
				place_recall(walker, known, sample, mode, address, is_return);
			*VECTOR_ADD(&walker->frames) = (struct frame){ address, place };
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

static __attribute__((noinline)) void site_fill(struct walker *walker, struct site *site)
{
	struct place place = { site->module, site->key / 2, .is_return = site->key % 2 };

	site->rule = module_rule(place.module, place.offset, place.is_return);
	place.steps = 1 << place.is_return;
	/* No call comes before a trampoline, so it is named by its own address. */
	place.is_return &= !site->rule || !rule_is_trampoline(site->rule);
	site->place = places_intern(walker->places, &place);
}

static const struct site *site_find(struct walker *walker, const struct mapping *mapping,
				    uint64_t pc, bool is_return)
{
	uint64_t key = (pc - mapping->start + mapping->offset) * 2 + is_return;
	uint64_t hash = (key + (uintptr_t)mapping->module) * UINT64_C(0x9e3779b97f4a7c15);
	struct site *site = &walker->sites[hash >> (64 - SITE_BITS)];

	if (site->module != mapping->module || site->key != key) {
		*site = (struct site){ mapping->module, key };
		site_fill(walker, site);
	}
	return site;
}

static enum cut step_cut(enum step step, const struct sample *sample)
{
	if (step == STEP_PAST_COPY)
		return sample->stack.size < sample->stack_asked ? CUT_UNTOUCHED_PAGE : CUT_TOO_DEEP;
	if (step == STEP_ROOT)
		return CUT_NONE;
	return step == STEP_NO_RULE ? CUT_NO_RULE : CUT_BROKEN;
}

/* For a frame that lies in no mapping. */
static enum cut stray_cut(struct walker *walker, const struct perf_record *sample, uint64_t pc,
			  bool is_leaf)
{
	if (!is_leaf)
		return CUT_BROKEN;
	if (perf_record_mode(sample) == PERF_RECORD_MISC_KERNEL)
		return CUT_NONE; /* during an execve, the old program has gone */
	*VECTOR_ADD(&walker->frames) =
		(struct frame){ pc, places_intern(walker->places, &(struct place){ .offset = pc }),
				true };
	return CUT_NO_BINARY;
}

static enum cut stack_unwind(struct walker *walker, const struct perf_record *sample,
			     const struct register_file *file, struct registers *registers,
			     struct trail *trail)
{
	struct stack_copy stack = { registers->values[file->sp], sample->sample.stack };
	const struct mapping *mapping = &(struct mapping){ 0 }, *other = mapping;
	size_t first = walker->frames.count;
	uint64_t callee_sp = stack.start;
	enum step step = STEP_TAKEN;

	/* Another CPU made the copy, and each step would otherwise wait for its line in turn. */
	for (size_t at = 0; at < MIN(stack.bytes.size, PREFETCHED_STACK); at += 64)
		PREFETCH(stack.bytes.data + at);
	while (step == STEP_TAKEN && walker->frames.count < MOST_FRAMES) {
		uint64_t pc = registers->pc, sp = registers->values[file->sp];
		bool is_return = !registers->interrupted;

		if (!mapping_has(mapping, pc - is_return)) {
			const struct mapping *left = mapping; /* stacks go to and fro between two */
			mapping = mapping_has(other, pc - is_return)
					  ? other
					  : machine_mapping(walker->machine, sample->pid, false,
							    pc - is_return);
			other = left;
		}
		if (!mapping)
			return stray_cut(walker, sample, pc, walker->frames.count == first);

		struct frame *frame = VECTOR_ADD(&walker->frames);
		if (walker->keeps_registers)
			*VECTOR_ADD(&walker->registers) = *registers;
		if (mapping->module->kind == MODULE_JIT) {
			*frame = (struct frame){ pc,
						 place_find(walker, sample, mapping,
							    PERF_RECORD_MISC_USER, pc, is_return),
						 true, .sp = sp };
			trail = NULL;
			step = pointer_step(file, &stack, registers);
			if (step == STEP_NO_RULE)
				return CUT_NO_FRAME_POINTER;
		} else {
			const struct site *site = site_find(walker, mapping, pc, is_return);
			*frame = (struct frame){ pc, site->place, true, .sp = sp };
			if (!site->rule)
				return CUT_NO_BINARY;
			trail = trail ? trail_note(trail, site->rule, registers, &stack) : NULL;
			step = rule_step(site->rule, &stack, registers);
		}
		if (step > STEP_ROOT && !is_return && sp - callee_sp > MOST_SIGNAL_FRAME)
			return CUT_OTHER_STACK;
		callee_sp = sp;
	}
	if (trail && step == STEP_ROOT)
		trail_end(trail, (struct stack){ walker->frames.items + first,
						 walker->frames.count - first });
	return step == STEP_TAKEN ? CUT_TOO_DEEP : step_cut(step, &sample->sample);
}

static enum cut stack_recall(struct walker *walker, const struct perf_record *sample,
			     const struct register_file *file, struct registers *registers)
{
	const struct stack_copy stack = { registers->values[file->sp], sample->sample.stack };
	const struct trailhead head = { machine_version(walker->machine), sample->pid, file,
					registers, &stack };
	struct stack known = trails_recall(walker->trails, &head);

	if (!known.count)
		return stack_unwind(walker, sample, file, registers,
				    trail_begin(walker->trails, &head));
	for (size_t i = 0; i < known.count; i++)
		*VECTOR_ADD(&walker->frames) = known.frames[i];
	return CUT_NONE;
}

/*
 * The records hold the calls, so the place that they led to comes from the callchain. The last
 * call's target is only a guess at it, since a PLT or a tail call goes on from there.
 */
static uint64_t user_leaf_find(const struct perf_record *sample)
{
	struct words chain = sample->sample.callchain;

	for (size_t i = 0; i + 1 < chain.count; i++)
		if (chain.items[i] == PERF_CONTEXT_USER && chain.items[i + 1] < PERF_CONTEXT_MAX)
			return chain.items[i + 1];
	return perf_record_mode(sample) == PERF_RECORD_MISC_USER
		       ? sample->sample.ip
		       : sample_branches(&sample->sample).items[0].to;
}

static __attribute__((noinline)) struct stack lbr_walk(struct walker *walker,
						       const struct perf_record *sample)
{
	struct lbr_stack stack = lbr_stack_of(&walker->lbr, sample);

	callchain_walk(walker, sample, true);
	*VECTOR_ADD(&walker->frames) = walker_branch_end(walker, sample, user_leaf_find(sample));
	for (size_t i = 0; i < stack.calls.count; i++)
		*VECTOR_ADD(&walker->frames) =
			walker_branch_end(walker, sample, stack.calls.items[i].from);
	return (struct stack){ walker->frames.items, walker->frames.count,
			       stack.is_cut ? CUT_LBR_FULL : CUT_NONE };
}

/* Puts the branches between the leaf and its callers, less the callers that they show already. */
static __attribute__((noinline)) struct stack
history_insert(struct walker *walker, const struct perf_record *sample, struct stack stack)
{
	size_t caller = 1;

	branch_history_fill(&walker->history, sample_branches(&sample->sample));
	walker->retraced.count = 0;
	*VECTOR_ADD(&walker->retraced) = stack.frames[0];
	VECTOR_EACH(taken, &walker->history.branches) {
		const struct perf_branch_entry *branch = taken->branch;
		struct frame to = walker_branch_end(walker, sample, branch->to);
		struct frame from = walker_branch_end(walker, sample, branch->from);

		to.branch = from.branch = branch;
		from.iterations = taken->iterations;
		from.iteration_cycles = taken->iteration_cycles;
		*VECTOR_ADD(&walker->retraced) = to;
		*VECTOR_ADD(&walker->retraced) = from;
		caller += caller < stack.count &&
			  branch_returns_to(branch, stack.frames[caller].address);
	}
	while (caller < stack.count)
		*VECTOR_ADD(&walker->retraced) = stack.frames[caller++];
	return (struct stack){ walker->retraced.items, walker->retraced.count, stack.cut };
}

struct stack walker_stack(struct walker *walker, const struct perf_record *sample)
{
	const struct sample_registers *sampled = &sample->sample.user_registers;
	const struct register_file *file = walker->files[sampled->abi == PERF_SAMPLE_REGS_ABI_32];
	struct registers registers;
	bool unwinds =
		sample->sample.stack_asked && file && registers_load(file, sampled, &registers);

	walker->frames.count = walker->registers.count = 0;
	if (sample->sample.branches.count && !unwinds &&
	    attr_has_call_branches(&sample->event->attr))
		return lbr_walk(walker, sample);

	enum cut cut = callchain_walk(walker, sample, unwinds);
	if (unwinds)
		cut = walker->trails && !walker->keeps_registers
			      ? stack_recall(walker, sample, file, &registers)
			      : stack_unwind(walker, sample, file, &registers, NULL);
	if (!walker->frames.count)
		*VECTOR_ADD(&walker->frames) = walker_leaf(walker, sample);

	struct stack stack = { walker->frames.items, walker->frames.count, cut,
			       walker->registers.items };
	return walker->shows_history ? history_insert(walker, sample, stack) : stack;
}
