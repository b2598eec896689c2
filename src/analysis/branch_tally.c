#include "analysis/branch_tally.h"

struct branch_note branch_note_of(const struct frame *frame)
{
	const struct perf_branch_entry *branch = frame->branch;

	if (!branch)
		return (struct branch_note){ 0 };
	return (struct branch_note){
		frame->iterations,
		frame->iteration_cycles,
		branch->cycles,
		.is_source = frame->address == branch->from,
		.is_target = frame->address == branch->to,
		.predicted = branch->predicted,
		.mispredicted = branch->mispred,
		.aborted = branch->abort,
	};
}

void branch_tally_add(struct branch_tally *tally, struct branch_note note)
{
	if (note.is_source) {
		tally->sources++;
		tally->cycles += note.cycles;
		tally->iterations += note.iterations;
		tally->iteration_cycles += note.iteration_cycles;
	}
	if (note.is_target) {
		tally->targets++;
		tally->predicted += note.predicted;
		tally->mispredicted += note.mispredicted;
		tally->aborted += note.aborted;
	}
}
