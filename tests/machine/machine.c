#include "machine/machine.h"

#include <sys/mman.h>

#include "support/check.h"

static void task_tell(struct machine *machine, uint32_t type, uint64_t time, uint32_t pid,
		      uint32_t tid)
{
	struct perf_event_header header = { type, type == PERF_RECORD_COMM
							  ? PERF_RECORD_MISC_COMM_EXEC
							  : 0 };
	struct perf_record record = { &header, NULL, time, pid, tid, .parent = { pid, pid } };

	if (type == PERF_RECORD_COMM)
		record.comm = "app";
	machine_apply(machine, &record);
	if (type != PERF_RECORD_COMM)
		return;
	header = (struct perf_event_header){ PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER };
	record.mapping =
		(struct mapping_record){ 4096, 4096, .protection = PROT_READ, .path = "[x]" };
	machine_apply(machine, &record);
}

/* Some other task's end is what tells the machine that time has passed. */
static bool is_known_at(struct machine *machine, uint64_t time, uint32_t pid)
{
	task_tell(machine, PERF_RECORD_EXIT, time, 99, 99);
	return machine_mapping(machine, pid, false, 4096);
}

Test(machine, a_live_one_forgets_a_process_a_second_after_its_last_thread)
{
	AUTO(machine)
	struct machine *machine =
		machine_new(&(struct module_search){ .live = true }, &(struct facts){ 0 });

	task_tell(machine, PERF_RECORD_COMM, SECOND, 5, 5);
	task_tell(machine, PERF_RECORD_FORK, SECOND, 5, 6);
	task_tell(machine, PERF_RECORD_EXIT, 2 * SECOND, 5, 5);
	task_tell(machine, PERF_RECORD_EXIT, 2 * SECOND, 5, 5);
	cr_assert(is_known_at(machine, 10 * SECOND, 5));
	task_tell(machine, PERF_RECORD_EXIT, 10 * SECOND, 5, 6);
	cr_assert(is_known_at(machine, 11 * SECOND, 5));
	cr_assert_str_eq(machine_comm(machine, 6), "app");
	cr_assert(!is_known_at(machine, 12 * SECOND, 5));
	cr_assert_str_eq(machine_comm(machine, 6), ":6");
}

Test(machine, a_pid_that_is_used_again_is_not_forgotten)
{
	AUTO(machine)
	struct machine *machine =
		machine_new(&(struct module_search){ .live = true }, &(struct facts){ 0 });

	task_tell(machine, PERF_RECORD_COMM, SECOND, 5, 5);
	task_tell(machine, PERF_RECORD_EXIT, 2 * SECOND, 5, 5);
	task_tell(machine, PERF_RECORD_COMM, 2 * SECOND + 1, 5, 5);
	cr_assert(is_known_at(machine, 10 * SECOND, 5));
	cr_assert_str_eq(machine_comm(machine, 5), "app");
}

Test(machine, a_sweep_keeps_a_module_while_it_is_mapped_or_sampled)
{
	AUTO(machine)
	struct machine *machine =
		machine_new(&(struct module_search){ .live = true }, &(struct facts){ 0 });

	task_tell(machine, PERF_RECORD_COMM, SECOND, 5, 5);
	machine_sweep(machine);
	task_tell(machine, PERF_RECORD_COMM, SECOND, 5, 5);
	cr_assert_null(machine_module(machine, 1));
	cr_assert_str_eq(machine_comm(machine, 5), "app");

	machine_module(machine, 0)->has_samples = true;
	task_tell(machine, PERF_RECORD_EXIT, 2 * SECOND, 5, 5);
	cr_assert(!is_known_at(machine, 10 * SECOND, 5));
	machine_sweep(machine);
	cr_assert_str_eq(machine_module(machine, 0)->name, "[x]");
	machine_sweep(machine);
	cr_assert_null(machine_module(machine, 0));
}

Test(machine, a_thread_inherits_any_real_name_and_no_stand_in)
{
	AUTO(machine)
	struct machine *machine = machine_new(&(struct module_search){ 0 }, &(struct facts){ 0 });
	struct perf_event_header naming = { PERF_RECORD_COMM };

	cr_assert_str_eq(machine_comm(machine, 5), ":5");
	task_tell(machine, PERF_RECORD_FORK, SECOND, 5, 6);
	cr_assert_str_eq(machine_comm(machine, 6), ":6");

	machine_apply(machine,
		      &(struct perf_record){ &naming, NULL, SECOND, 5, 5, .comm = ":app" });
	task_tell(machine, PERF_RECORD_FORK, SECOND, 5, 7);
	cr_assert_str_eq(machine_comm(machine, 7), ":app");
}
