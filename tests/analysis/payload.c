#include "analysis/payload.h"

#include "analysis/payload_filter.h"
#include "events/machines.h"
#include "events/parse.h"
#include "support/check.h"
#include "support/json.h"
#include "support/random.h"
#include "view/value_json.h"
#include "view/value_text.h"

enum {
	ID = 700
};

static const char fields[] = "\tfield:int a;\toffset:8;\tsize:4;\tsigned:1;\n"
			     "\tfield:u8 ip[4];\toffset:12;\tsize:4;\tsigned:0;\n"
			     "\tfield:dev_t dev;\toffset:16;\tsize:4;\tsigned:0;\n"
			     "\tfield:u16 pair[2];\toffset:20;\tsize:4;\tsigned:0;\n"
			     "\tfield:__data_loc cpumask_t cpus;\toffset:24;\tsize:4;\tsigned:0;\n";
static const uint32_t usual[] = { 0, 0, 5, 0x0100007f, 8 << 20 | 1, 2 << 16 | 1, 4 << 16 | 28, 9 };

static struct buffer data_make(const char *print)
{
	AUTO(tree) char *root = machine_prepare(INTEL_SERVER);
	AUTO_FREE char *rest = string_format("%s\nprint fmt: %s", fields, print);
	AUTO(perf_events) struct perf_events events = { 0 };
	struct buffer data = { 0 };

	machine_add_tracepoint(root, "test/event", ID, rest);
	ASSERT_SUCCESS(events_parse(root, "test:event", &events));
	ASSERT_SUCCESS(tracing_data_write(root, &events, &data));
	return data;
}

/* Writes the text, and checks that the JSON is sound. */
static void show(struct payload_plans *plans, struct bytes raw, struct buffer *out)
{
	static const struct perf_event event = { { PERF_TYPE_TRACEPOINT, .config = ID } };
	const struct perf_record sample = { .event = &event, .sample.raw = raw };
	struct value_text text;
	struct value_json json;

	value_json_init(&json, out);
	value_text_init(&text, out, false);
	json.first = text.first = true;
	buffer_add_char(out, '{');
	payload_decode(plans, &sample, &json.sink);
	buffer_add_char(out, '}');

	const char *object = text_take(out);
	cr_assert(json_is_valid(object), "%s", object);
	payload_decode(plans, &sample, &text.sink);
}

static const struct {
	const char *arguments, *expected;
} examples[] = {
	{ "REC->a", "5" },
	{ "__print_symbolic(REC->a, { 4, \"A\" }, { (1 << 2) + 1, \"B\" }, { -1, ((void *)0) })",
	  "B" },
	{ "__print_flags(REC->a, \"|\", { (unsigned long)((gfp_t)1UL << 2), \"A\" })", "A|0x1" },
	{ "__print_symbolic(REC->a & 3, { 1, \"LOW\" })", "LOW|0x4" },
	{ "REC->a & 2 ? __print_flags(REC->a & 2, \"|\", { 2, \"S\" }) : \"R\"", "R|0x5" },
	/* No name is sure. */
	{ "__print_symbolic(REC->a, { FIVE, \"A\" }, { (SIX) + 5, \"B\" })", "5" },
	{ "__print_symbolic(REC->a >> 1, { 5, \"A\" })", "5" },
	{ "__print_symbolic(-REC->a, { 5, \"A\" })", "5" },
	{ "__print_symbolic(REC->a, { 0x100000005, \"A\" })", "5" },
	{ "REC->dev ? __print_symbolic(REC->a, { 5, \"A\" }) : \"\"", "5" },
	{ "__print_symbolic(REC->a, { 5, \"\033\" })", "5" },
};

static struct buffer example_make(const char *arguments)
{
	AUTO_FREE char *print = string_format("\"%%%% %%s %%pI4\", %s, REC->ip", arguments);

	return data_make(print);
}

Test(payload, names_only_what_is_sure)
{
	AUTO(buffer) struct buffer out = { 0 };

	EACH(example, examples) {
		AUTO(buffer) struct buffer data = example_make(example->arguments);
		AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
		AUTO_FREE char *expected =
			string_format("a: %s, ip: 127.0.0.1, dev: 8:1, pair: [1, 2], cpus: [0, 3]",
				      example->expected);
		ASSERT_SUCCESS(tracepoints_read(buffer_bytes(&data), &tracepoints));

		AUTO(payload_plans) struct payload_plans plans = { tracepoints, "x86_64" };
		show(&plans, (struct bytes){ (const uint8_t *)usual, sizeof usual }, &out);
		ASSERT_TEXT(&out, expected, "%s", example->arguments);
	}
}

static void filter_try(struct random *random, const struct payload_plan *plan, struct bytes raw)
{
	static const char *const words[] = { "a == 1", "a",  "ip", "comm", "==",       "~", "&",
					     "&&",     "||", "|",  "(",	   ")",	       "!", "\"",
					     "\"x*\"", "A",  "-1", " ",	   ".function" };
	AUTO(payload_filter) struct payload_filter *filter = NULL;
	AUTO(buffer) struct buffer text = { 0 };

	for (size_t i = random_below(random, 6); i--;)
		buffer_add_string(&text, RANDOM_PICK(random, words));

	AUTO(error) struct error *error = payload_filter_new(plan, text_take(&text), &filter);
	cr_assert(!error != !filter);
	if (filter)
		payload_filter_admits(filter, &(struct record){ 0 }, raw);
}

Test(payload, damage_leaves_text_as_text)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct random random = { 0 };

	EACH(example, examples) {
		AUTO(buffer) struct buffer data = example_make(example->arguments);
		char *start = memmem(data.data, data.size, "print fmt:", 10);
		for (int round = 0; round < 300; round++) {
			AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
			char *place =
				start + random_below(&random, strlen(example->arguments) + 30);
			char kept = *place;
			*place = "(){}\"\\?:,-[*1"[random_below(&random, 13)];
			ASSERT_SUCCESS(tracepoints_read(buffer_bytes(&data), &tracepoints));
			*place = kept;

			AUTO(payload_plans) struct payload_plans plans = { tracepoints, "x86_64" };
			size_t size = random_below(&random, 40);
			AUTO_FREE uint8_t *raw = memory_new(size + 1, 1);
			random_text(&random, raw, size);
			show(&plans, (struct bytes){ raw, size }, &out);
			cr_assert(text_is_printable(out.data, out.size));
			out.size = 0;
			filter_try(&random, payload_plan(&plans, ID), (struct bytes){ raw, size });
		}
	}
}
