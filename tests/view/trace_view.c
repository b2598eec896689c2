#include "view/trace_view.h"

#include <errno.h>
#include <sys/wait.h>

#include "support/check.h"
#include "support/invent.h"
#include "support/json.h"
#include "syscalls/types.h"
#include "view/summary_view.h"

enum {
	ROUNDS = 12
};

/* Takes the one line that a view must have written. */
static const char *line_take(struct buffer *out, int iteration)
{
	cr_assert(out->size > 1 &&
			  memchr(out->data, '\n', out->size) == out->data + out->size - 1 &&
			  !memchr(out->data, '\0', out->size),
		  "iteration %d: %s", iteration, text_take(out));
	out->size--;
	return text_take(out);
}

static void colours_remove(struct buffer *out)
{
	size_t kept = 0;

	for (size_t at = 0; at < out->size; at++) {
		if (out->data[at] == '\033')
			at = (char *)memchr(out->data + at, 'm', out->size - at) - out->data;
		else
			out->data[kept++] = out->data[at];
	}
	out->size = kept;
}

static void event_check(struct random *random, const struct event *event, int iteration)
{
	static const uint64_t string_limits[] = { 0, 1, 32, 32, 65536 };
	uint64_t bits = random_next(random);
	struct trace_style style = { bits & 1, bits & 2, bits & 4, .origin = bits >> 32,
				     .string_limit = RANDOM_PICK(random, string_limits) };
	AUTO(output) struct output plain = { 0 }, other = { .colour = true };

	trace_text(&plain, &style, &(struct sighting){ *event });
	const char *text = line_take(&plain.buffer, iteration);
	cr_assert(text_is_printable(text, strlen(text)), "iteration %d: %s", iteration, text);

	trace_text(&other, &style, &(struct sighting){ *event });
	colours_remove(&other.buffer);
	cr_assert(!strcmp(line_take(&other.buffer, iteration), text),
		  "iteration %d: colour changes %s", iteration, text);

	AUTO(repeats) struct repeats repeats = { 0 };
	style.repeats = &repeats;
	for (int turn = 0; turn < 2; turn++) {
		AUTO(output) struct output again = { 0 };
		trace_text(&again, &style, &(struct sighting){ *event });
		cr_assert(!strcmp(line_take(&again.buffer, iteration), text),
			  "iteration %d: repeating changes %s", iteration, text);
	}

	trace_json(&other, &style, &(struct sighting){ *event });
	const char *json = line_take(&other.buffer, iteration);
	cr_assert(json_is_valid(json), "iteration %d: %s", iteration, json);
}

static void abi_check(enum syscall_abi abi)
{
	const struct syscall_table *table = &syscall_tables[abi];
	struct random random = { 0 };
	int iteration = 0;

	for (int32_t number = -1; number <= (int32_t)table->count; number++) {
		for (int round = 0; round < ROUNDS; round++, iteration++) {
			AUTO(script) struct script script = { 0 };
			size_t events = invent_call(&random, &script, abi, number);
			if (!round) {
				invent_notice(&random, &script, abi);
				events++;
			}
			for (const struct event *event; (event = script_next(&script)); events--)
				event_check(&random, event, iteration);
			cr_assert_eq(events, 0, "iteration %d", iteration);
		}
	}
}

Test(trace_view, any_x86_64_record_is_one_clean_line)
{
	abi_check(ABI_X86_64);
}

Test(trace_view, any_i386_record_is_one_clean_line)
{
	abi_check(ABI_I386);
}

Test(trace_view, any_arm_record_is_one_clean_line)
{
	abi_check(ABI_ARM64);
	abi_check(ABI_ARM);
}

Test(trace_view, the_json_checker_tells_good_from_bad)
{
	static const char *const bad[] = {
		"",
		"{",
		"{}}",
		"[1,]",
		"[,1]",
		"{\"a\":}",
		"{\"a\"1}",
		"{a:1}",
		"{\"a\":1,\"a\":2}",
		"01",
		"-",
		"1.",
		"0x1",
		"nan",
		"\"",
		"\"\\x\"",
		"\"\\u12\"",
		"\"\t\"",
		"\"\xc0\x80\"",
	};

	cr_assert(
		json_is_valid("{\"a\":[0,-1.5e+3,true,null,{}],\"ab\":{\"a\":\"é\\u001b\\\"\"}}"));
	EACH(text, bad)
		cr_assert(!json_is_valid(*text), "%s", *text);
}

#define HEAD(record_kind)                \
	.head = { .kind = (record_kind), \
		  .abi = ABI_ARM64,      \
		  .time = 3500000,       \
		  .pid = 7,              \
		  .tid = 8,              \
		  .comm = "a\n" }
#define JSON_HEAD(type)                               \
	"{\"type\":\"" type "\",\"time_ns\":2500000," \
	"\"pid\":7,\"tid\":8,\"comm\":\"a\\n\",\"cpu\":0,"
#define JSON_READ                                                                                \
	"\"abi\":\"arm64\",\"number\":63,\"name\":\"read\",\"args\":{\"fd\":{\"fd\":3,\"path\":" \
	"null},"

Test(trace_view, a_blocked_call_a_loss_and_a_death)
{
	static const struct {
		const char *text, *json;
	} lines[] = {
		{ "     2.500 (         ): a\\n/8 read(fd: 3, buf: 0x10, count: 9) ...\n",
		  JSON_HEAD("blocked") JSON_READ "\"buf\":{\"address\":\"0x10\"},\"count\":9}}\n" },
		{ "     2.500 (20.000 ms): a\\n/8  ... [continued]: read())"
		  "                                             = 2 => buf: \"h\\377\"\n",
		  JSON_HEAD("syscall") JSON_READ
		  "\"buf\":{\"text\":\"h\\ufffd\",\"hex\":\"68ff\",\"cut\":false},\"count\":9},"
		  "\"duration_ns\":20000000,\"result\":2,\"continued\":true}\n" },
		{ "LOST 5 events!\n",
		  "{\"type\":\"lost\",\"calls\":5,\"others\":0,\"samples\":0}\n" },
		{ "     2.500 a\\n/8 +++ killed by SIGSEGV (core dumped) +++\n",
		  JSON_HEAD("exit") "\"signal\":\"SIGSEGV\",\"core\":true}\n" },
	};
	static const struct trace_style style = { .comm = true,
						  .string_limit = 32,
						  .origin = MILLISECOND };
	AUTO(script) struct script script = { 0 };
	AUTO(output) struct output output = { 0 };

	SCRIPT_ADD(&script, call_record, HEAD(RECORD_BLOCKED), .number = 63,
		   .arguments.wide = { 3, 0x10, 9 });
	SCRIPT_ADD(&script, call_record, HEAD(RECORD_CALL), .number = 63,
		   .arguments.wide = { 3, 0x10, 9 }, .result = 2, .duration = 20 * MILLISECOND);
	script_add_piece(&script, (struct piece){ 0x10, 2, .moment = MOMENT_RETURN }, "h\xff");
	SCRIPT_ADD(&script, loss_record, HEAD(RECORD_LOSS), .calls = 5);
	SCRIPT_ADD(&script, exit_record, HEAD(RECORD_EXIT), .status = SIGSEGV | WCOREFLAG);
	EACH(line, lines) {
		const struct event *event = script_next(&script);
		trace_text(&output, &style, &(struct sighting){ *event });
		ASSERT_TEXT(&output.buffer, line->text, "line %td", line - lines);
		trace_json(&output, &style, &(struct sighting){ *event });
		ASSERT_TEXT(&output.buffer, line->json, "line %td", line - lines);
	}
}

Test(trace_view, calls_that_differ_a_little_are_no_repeats)
{
	AUTO(repeats) struct repeats repeats = { 0 };
	const struct trace_style fresh = { .string_limit = 32 };
	const struct trace_style kept = { .string_limit = 32, .repeats = &repeats };
	struct random random = { 0 };

	for (int iteration = 0; iteration < 20000; iteration++) {
		AUTO(script) struct script script = { 0 };
		AUTO(output) struct output expected = { 0 }, got = { 0 };
		uint64_t bits = random_next(&random);
		SCRIPT_ADD(&script, call_record,
			   .head = { .kind = bits & 1 ? RECORD_CALL : RECORD_BLOCKED,
				     .abi = bits & 2 ? ABI_X86_64 : ABI_ARM64,
				     .flags = bits & 4 ? CALL_NO_RETURN : 0,
				     .time = bits >> 30,
				     .tid = bits >> 60 },
			   .number = bits & 8 ? 1 : 64,
			   .arguments.wide = { bits >> 4 & 1, 0x10, 1 },
			   .result = bits & 32 ? 1 : -EIO, .duration = bits >> 40);
		script_add_piece(&script, (struct piece){ 0x10, 1 }, &"abcdefgh"[bits >> 6 & 7]);

		const struct sighting sighting = { *script_next(&script) };
		trace_text(&expected, &fresh, &sighting);
		trace_text(&got, &kept, &sighting);
		cr_assert_str_eq(line_take(&got.buffer, iteration),
				 line_take(&expected.buffer, iteration));
	}
}

Test(trace_view, a_summary)
{
	static struct error_count errors[] = { { ENOENT, 1 }, { 531, 2 } };
	static const struct summary_row row = { { "openat" }, 4,       3,     10000000,
						1000,	      7000000, 0.125, { errors, 2 } };
	static const struct summary_table table = { "\033", .threads = 2, .counts = { 4 }, &row,
						    1 };
	static const struct summary_totals totals = { { .calls = 16 }, .lost_calls = 5 };
	static const char *const text_parts[] = {
		" LOST 5 calls, which these tables leave out.\n",
		" \\033 (2 more threads), 8 events, 25.0%\n",
		"   openat                 4      3    10.000     0.001     2.500     7.000",
		"7.000     12.50%\n",
		"\tENOENT: 1\n",
		"\tE531: 2\n",
	};
	static const struct summary_options style = { .error_counts = true };
	AUTO(output) struct output output = { 0 };

	summary_text_view.start(&output, totals);
	summary_text_view.table(&output, &style, &table, totals);
	const char *text = text_take(&output.buffer);
	EACH(part, text_parts)
		cr_assert(strstr(text, *part), "no %s in %s", *part, text);

	summary_json_view.start(&output, totals);
	summary_json_view.table(&output, &style, &table, totals);
	ASSERT_TEXT(&output.buffer,
		    "{\"type\":\"summary\",\"calls\":16,\"lost_calls\":5}\n"
		    "{\"type\":\"summary_table\",\"comm\":\"\\u001b\",\"threads\":2,\"calls\":4,"
		    "\"percent\":25.00,\"syscalls\":[{\"name\":\"openat\",\"calls\":4,\"errors\":3,"
		    "\"total_ns\":10000000,\"min_ns\":1000,\"avg_ns\":2500000,\"max_ns\":7000000,"
		    "\"stddev_percent\":12.50,\"errnos\":{\"ENOENT\":1,\"E531\":2}}]}\n",
		    "the JSON");
}
