#include "stream/pieces.h"

void piece_add(struct buffer *call, enum piece_kind kind, uint64_t key, struct bytes bytes)
{
	buffer_add(call, &(struct piece){ key, bytes.size, kind }, sizeof(struct piece));
	if (bytes.size)
		buffer_add(call, bytes.data, bytes.size);
	buffer_add(call, &(uint64_t){ 0 }, -bytes.size % 8);
	((struct record *)call->data)->size = call->size;
}

void pieces_add_stack(struct buffer *call, const struct sample *sample, bool kernel)
{
	const struct sample_registers *registers = &sample->user_registers;
	struct words chain = sample->callchain;

	for (; !kernel && chain.count && *chain.items != PERF_CONTEXT_USER; chain.count--)
		chain.items++;
	if (!chain.count && !sample->stack_asked)
		return;
	((struct record *)call->data)->flags |= CALL_HAS_STACK;
	piece_add(call, PIECE_CALLCHAIN, 0,
		  (struct bytes){ (const uint8_t *)chain.items, chain.count * 8 });
	if (!sample->stack_asked || !registers->abi)
		return;
	/* In a sample, the registers' ABI is the word before them. */
	piece_add(call, PIECE_REGISTERS, registers->mask,
		  (struct bytes){ (const uint8_t *)(registers->values.items - 1),
				  (registers->values.count + 1) * 8 });
	piece_add(call, PIECE_STACK, sample->stack_asked, sample->stack);
}

void pieces_copy_but_stack(struct buffer *out, const struct call_record *call)
{
	const char *start = (const char *)call;

	out->size = 0;
	buffer_add(out, call, sizeof *call);
	for (size_t at = sizeof *call, span; at + sizeof(struct piece) <= call->head.size;
	     at += span) {
		const struct piece *piece = (const struct piece *)(start + at);
		span = MIN(PIECE_SPAN((size_t)piece->size), call->head.size - at);
		if (piece->kind != PIECE_CALLCHAIN && piece->kind != PIECE_REGISTERS &&
		    piece->kind != PIECE_STACK)
			buffer_add(out, piece, span);
	}
	((struct record *)out->data)->size = out->size;
	((struct record *)out->data)->flags &= ~CALL_HAS_STACK;
}
