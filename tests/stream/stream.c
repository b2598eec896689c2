#include "base/escape.h"
#include "support/check.h"
#include "support/script.h"

#define ADDRESS 0x1000

struct step {
	enum record_kind kind;
	uint32_t tid; /* 0 ends a story */
	uint64_t time;
	const char *memory;
	int32_t number;
};

static void step_add(struct script *script, const struct step *step)
{
	SCRIPT_ADD(script, call_record,
		   .head = { .kind = step->kind, .time = step->time, .tid = step->tid },
		   .number = step->number);
	if (step->memory)
		script_add_piece(script, (struct piece){ ADDRESS, strlen(step->memory) },
				 step->memory);
}

/* "+call 1(text)" is a continued call of thread 1, whose snapshot holds that text. */
static void events_describe(struct buffer *out, struct script *script)
{
	static const char *const kinds[] = { "call", "blocked", "inputs", "signal", "exit" };

	for (const struct event *event; (event = script_next(script));) {
		buffer_printf(out, "%s%s%s %u", out->size ? ", " : "", event->continued ? "+" : "",
			      kinds[event->record->kind], event->record->tid);
		if (!event->snapshot.call)
			continue;
		buffer_add_char(out, '(');
		escape_c(out, snapshot_memory(&event->snapshot, ADDRESS, false).bytes, 0);
		buffer_add_char(out, ')');
	}
}

Test(stream, joins_the_records_of_one_call)
{
	static const struct {
		const char *name;
		struct step steps[6];
		const char *expected;
	} stories[] = {
		{ "whole", { { RECORD_CALL, 1, 10, "a" } }, "call 1(a)" },
		{ "split", { { RECORD_INPUTS, 1, 10, "a" }, { RECORD_CALL, 1, 10 } }, "call 1(a)" },
		{ "split, and copied again",
		  { { RECORD_INPUTS, 1, 10, "a" }, { RECORD_CALL, 1, 10, "ab" } },
		  "call 1(ab)" },
		{ "blocked",
		  { { RECORD_BLOCKED, 1, 10, "a" },
		    { RECORD_CALL, 1, 10, "a" },
		    { RECORD_CALL, 1, 10 } },
		  "blocked 1(a), +call 1(a), call 1()" },
		{ "split and blocked",
		  { { RECORD_INPUTS, 1, 10, "a" },
		    { RECORD_BLOCKED, 1, 10 },
		    { RECORD_SIGNAL, 1, 20 },
		    { RECORD_CALL, 1, 10 } },
		  "blocked 1(a), signal 1, +call 1(a)" },
		{ "two threads",
		  { { RECORD_INPUTS, 1, 10, "a" },
		    { RECORD_INPUTS, 2, 10, "b" },
		    { RECORD_BLOCKED, 2, 10 },
		    { RECORD_CALL, 1, 10 },
		    { RECORD_CALL, 2, 10 } },
		  "blocked 2(b), call 1(a), +call 2(b)" },
		{ "a later call",
		  { { RECORD_INPUTS, 1, 10, "a" },
		    { RECORD_BLOCKED, 1, 10 },
		    { RECORD_CALL, 1, 20 } },
		  "blocked 1(a), call 1()" },
		{ "another call in the same tick",
		  { { RECORD_INPUTS, 1, 10, "a" }, { RECORD_CALL, 1, 10, .number = 7 } },
		  "call 1()" },
		{ "a later call that blocks",
		  { { RECORD_INPUTS, 1, 10, "a" },
		    { RECORD_BLOCKED, 1, 20 },
		    { RECORD_CALL, 1, 20 } },
		  "blocked 1(), +call 1()" },
		{ "later inputs",
		  { { RECORD_BLOCKED, 1, 10 },
		    { RECORD_INPUTS, 1, 20, "b" },
		    { RECORD_CALL, 1, 20 } },
		  "blocked 1(), call 1(b)" },
		{ "an id that is used again",
		  { { RECORD_INPUTS, 1, 10, "a" }, { RECORD_EXIT, 1, 10 }, { RECORD_CALL, 1, 10 } },
		  "exit 1, call 1()" },
		{ "never ended",
		  { { RECORD_INPUTS, 1, 10, "a" }, { RECORD_BLOCKED, 2, 10 } },
		  "blocked 2()" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	/* The source may run dry between any two records. */
	for (int dry = 0; dry < 2; dry++) {
		EACH(story, stories) {
			AUTO(script) struct script script = { 0 };
			for (const struct step *step = story->steps; step->tid; step++) {
				step_add(&script, step);
				if (dry || !step[1].tid)
					events_describe(&out, &script);
			}
			ASSERT_TEXT(&out, story->expected, "%s%s", story->name, dry ? ", dry" : "");
		}
	}
}

Test(stream, refuses_damaged_records)
{
	static const struct record cases[] = {
		{ sizeof(struct call_record) - 8, RECORD_CALL },
		{ sizeof(struct call_record) - 8, RECORD_BLOCKED },
		{ sizeof(struct call_record) - 8, RECORD_INPUTS },
		{ sizeof(struct signal_record) - 8, RECORD_SIGNAL },
		{ sizeof(struct exit_record) - 8, RECORD_EXIT },
		{ sizeof(struct tally_record) - 8, RECORD_TALLIES },
		{ sizeof(struct loss_record) - 8, RECORD_LOSS },
		{ sizeof(struct call_record), RECORD_PERF + 1 },
		{ sizeof(struct call_record), RECORD_CALL, ABI_COUNT },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(head, cases) {
		AUTO(script) struct script script = { 0 };
		AUTO_FREE char *expected = string_format(
			"a record of kind %u and %u bytes is damaged", head->kind, head->size);
		const struct event *event;

		script_add(&script, &(struct call_record){ *head }, head->size);
		error_describe(&out, script_try_next(&script, &event));
		ASSERT_TEXT(&out, expected, "row %td", head - cases);
		cr_assert_null(event);
	}
}

static struct error *source_fail(struct source *source, const struct record **ret)
{
	return error_new("the source failed");
}

Test(stream, passes_on_the_error_of_its_source)
{
	struct source source = { source_fail };
	AUTO(stream) struct stream *stream = stream_new(&source);
	AUTO(buffer) struct buffer out = { 0 };
	const struct event *event;

	error_describe(&out, stream_next(stream, &event));
	ASSERT_TEXT(&out, "the source failed", "the error");
}
