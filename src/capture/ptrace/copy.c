#include "capture/ptrace/copy.h"

#include <errno.h>

#include "capture/bpf/shared.h"
#include "capture/ptrace/registers.h"

#define STRING_GUESS 256 /* few are longer, and reading on may bring in a page for nothing */

struct copier {
	struct tracing *tracing;
	struct tracee *tracee;
	enum piece_moment moment;
	size_t queued;
	struct copy_parent queue[COPY_QUEUE];
};

/* Room for the bytes of the next piece. */
static void *piece_begin(struct tracee *tracee, size_t most)
{
	return buffer_reserve(&tracee->record, PIECE_SPAN(most)) + sizeof(struct piece);
}

static void piece_end(struct tracee *tracee, struct piece piece)
{
	char *start = tracee->record.data + tracee->record.size;

	memcpy(start, &piece, sizeof piece);
	memset(start + sizeof piece + piece.size, 0, -piece.size % 8);
	tracee->record.size += PIECE_SPAN(piece.size);
}

static uint64_t field_read(const struct copier *copier, uint32_t parent, struct copy_field field)
{
	uint64_t value = 0;

	memcpy(&value, copier->tracee->record.data + parent + field.offset, field.width);
	return value;
}

static bool step_applies(const struct copier *copier, const struct copy_step *step, uint32_t parent)
{
	int64_t result = staged_call(copier->tracee)->result;

	if (step->flags & COPY_IF_SUCCEEDED && result_is_error(result))
		return false;
	if (step->flags & COPY_IF_INTERRUPTED && result != -EINTR &&
	    result != -ERESTART_RESTARTBLOCK)
		return false;
	return !(step->flags & COPY_IF_GUARD) ||
	       (field_read(copier, parent, step->guard) & step->guard_mask) == step->guard_value;
}

static uint64_t step_count(const struct copier *copier, const struct copy_step *step,
			   uint32_t parent)
{
	uint64_t result = staged_call(copier->tracee)->result;
	uint64_t count = field_read(copier, parent, step->count);

	if (!step->count.width)
		return step->flags & COPY_UP_TO_RESULT && !result ? 0 : step->most;
	if (step->flags & COPY_COUNT_INDIRECT) {
		uint32_t stored = 0;
		tracee_read(copier->tracing, copier->tracee, count, &stored, sizeof stored);
		count = stored;
	}
	if (step->flags & COPY_COUNT_BITS)
		count = (count + 7) / 8;
	if (step->flags & COPY_UP_TO_RESULT)
		count = MIN(count, result);
	return MIN(count, step->most);
}

/* Returns the size with the NUL, or `most`; or 0 if it runs into memory that is not there. */
static size_t string_read(const struct copier *copier, uint64_t address, char *to, size_t most)
{
	size_t done = 0;

	for (size_t wanted = MIN(most, STRING_GUESS); done < most; wanted = most - done) {
		size_t got = tracee_read(copier->tracing, copier->tracee, address + done, to + done,
					 wanted);
		const char *end = memchr(to + done, '\0', got);
		if (end)
			return end + 1 - to;
		if (got < wanted)
			return 0;
		done += got;
	}
	return most;
}

static void memory_copy(struct copier *copier, const struct copy_step *step, uint32_t parent,
			uint64_t address)
{
	struct tracee *tracee = copier->tracee;
	size_t wanted = MIN(step_count(copier, step, parent) * step->element_size,
			    copier->tracing->plan.longest_piece);

	if (!wanted)
		return;

	char *to = piece_begin(tracee, wanted);
	size_t size = step->action == COPY_STRING
			      ? string_read(copier, address, to, wanted)
			      : tracee_read(copier->tracing, tracee, address, to, wanted);
	if (size < (step->action == COPY_ARRAY ? wanted : step->element_size))
		return;

	uint32_t start = to - tracee->record.data;
	piece_end(tracee, (struct piece){ address, size, PIECE_MEMORY, copier->moment });
	if (step->children && (copier->queued == COPY_QUEUE || start + size > PARENT_LIMIT))
		staged_call(tracee)->head.flags |= CALL_FULL;
	else if (step->children)
		copier->queue[copier->queued++] =
			(struct copy_parent){ start, start + size, step->element_size,
					      step->children };
}

static void file_copy(const struct copier *copier, int32_t fd)
{
	if (fd < 0)
		return;

	char *name = piece_begin(copier->tracee, PATH_BYTES);
	ssize_t size = tracee_file_name(copier->tracing, copier->tracee, fd, name, PATH_BYTES);
	if (size > 0)
		piece_end(copier->tracee, (struct piece){ fd, size, PIECE_LINK, copier->moment });
}

/* Returns false if this element is the end of its parent. */
static bool step_run(struct copier *copier, const struct copy_step *step, uint32_t parent)
{
	uint64_t value = field_read(copier, parent, step->value);

	if (copier->tracee->record.size > PARENT_LIMIT + copier->tracing->options->string_limit)
		staged_call(copier->tracee)->head.flags |= CALL_FULL;
	else if (step->action == COPY_FILE)
		file_copy(copier, (int32_t)value);
	else if (value)
		memory_copy(copier, step, parent, value);
	return value || !(step->flags & COPY_NULL_ENDS);
}

static void parent_run(struct copier *copier, struct copy_parent parent)
{
	const struct copy_step *steps = copier->tracing->plan.steps;

	for (; parent.at + parent.stride <= parent.end; parent.at += parent.stride)
		for (uint16_t index = parent.chain; index; index = steps[index].next)
			if (step_applies(copier, &steps[index], parent.at) &&
			    !step_run(copier, &steps[index], parent.at))
				parent.end = 0;
}

void copy_run(struct tracing *tracing, struct tracee *tracee, uint16_t chain,
	      enum piece_moment moment)
{
	const struct copy_parent arguments = { offsetof(struct call_record, arguments),
					       sizeof(struct call_record),
					       sizeof staged_call(tracee)->arguments, chain };
	struct copier copier = { tracing, tracee, moment, 1, { arguments } };

	for (size_t i = 0; i < copier.queued; i++)
		parent_run(&copier, copier.queue[i]);
}

/* Each frame starts with its caller's frame pointer, and then the return address. */
static void frames_copy(struct tracing *tracing, struct tracee *tracee,
			const struct user_registers *registers)
{
	size_t word = registers->abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8, count = 0;
	uint64_t *chain = piece_begin(tracee, CALLCHAIN_MOST * sizeof *chain);
	uint64_t frame = registers->fp, least = registers->sp;
	uint8_t pair[16];

	chain[count++] = PERF_CONTEXT_USER;
	chain[count++] = registers->pc;
	while (count < CALLCHAIN_MOST && frame >= least && frame % word == 0 &&
	       tracee_read(tracing, tracee, frame, pair, 2 * word) == 2 * word) {
		least = frame + 2 * word;
		frame = chain[count] = 0;
		memcpy(&frame, pair, word);
		memcpy(&chain[count], pair + word, word);
		count += chain[count] != 0;
	}
	piece_end(tracee, (struct piece){ .size = count * sizeof *chain, .kind = PIECE_CALLCHAIN });
}

static void stack_copy(struct tracing *tracing, struct tracee *tracee,
		       const struct user_registers *registers)
{
	uint64_t mask = tracing->options->stacks.registers;
	size_t wanted = tracing->options->stacks.size ?: STACK_WHOLE_BYTES, count = 0;
	uint64_t *words = piece_begin(tracee, sizeof *words + sizeof registers->values);

	words[count++] = registers->abi;
	for (uint64_t rest = mask; rest; rest &= rest - 1)
		words[count++] = registers->values[__builtin_ctzll(rest)];
	piece_end(tracee, (struct piece){ mask, count * sizeof *words, PIECE_REGISTERS });

	size_t size =
		tracee_read(tracing, tracee, registers->sp, piece_begin(tracee, wanted), wanted);
	piece_end(tracee, (struct piece){ wanted, size, PIECE_STACK });
}

void copy_stack(struct tracing *tracing, struct tracee *tracee)
{
	enum call_graph mode = tracing->options->stacks.mode;
	struct user_registers registers;

	if (!mode || tracee->armed ||
	    !registers_read(tracee->tid, tracee->ends_handler, &registers))
		return;
	(mode == CALL_GRAPH_FP ? frames_copy : stack_copy)(tracing, tracee, &registers);
	staged_call(tracee)->head.flags |= CALL_HAS_STACK;
}
