#include "events/tracepoint.h"

#include "events/parse.h"
#include "machines.h"
#include "support/check.h"
#include "support/random.h"

enum {
	ID = 700
};

#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* clang-format off */
#define FIELDS                                    \
	FIELD("char comm[8]", 8, 8, 0)            \
	FIELD("int count", 16, 4, 1)              \
	FIELD("__data_loc char[] path", 20, 4, 0) \
	FIELD("unsigned long site", 24, 8, 0)     \
	FIELD("u8 bytes[4]", 32, 4, 0)            \
	FIELD("__rel_loc char[] near", 36, 4, 0)  \
	FIELD("const char * why", 40, 8, 0)
/* clang-format on */

static const struct payload {
	uint32_t type, pid;
	char comm[8];
	int32_t count;
	uint32_t path;
	uint64_t site;
	uint8_t bytes[4];
	uint32_t near;
	uint64_t why;
	char text[8];
} usual = { 1,	    42,	       "a b", -3, 5 << 16 | 48, 0xf010, { 10, 0, 0, 1 }, 3 << 16 | 13,
	    0xf800, "/etc\0ok" };

#define AS_FIELDS \
	"comm=a b count=-3 path=/etc site=0xf010 bytes=ARRAY[0a, 00, 00, 01] near=ok why=0xf800"

static struct bytes bytes_of_payload(const struct payload *payload)
{
	return (struct bytes){ (const uint8_t *)payload, sizeof *payload };
}

static struct buffer tracing_data_for(const char *print)
{
	AUTO(tree) char *root = machine_prepare(INTEL_SERVER);
	AUTO_FREE char *rest = string_format(FIELDS "\nprint fmt: %s", print);
	AUTO(perf_events) struct perf_events events = { 0 };
	struct buffer data = { 0 };

	machine_add_tracepoint(root, "test/event", ID, rest);
	machine_add_tracepoint(root, "ftrace/print", 5, "");
	tree_write(root, "sys/kernel/tracing/printk_formats", "0xf800 : \"because\"\n0x1 : \"\"\n");
	ASSERT_SUCCESS(events_parse(root, "cs,test:event/name=x/,ftrace:*,tracepoint/config=301/",
				    &events));
	ASSERT_SUCCESS(tracing_data_write(root, &events, &data));
	return data;
}

static const char *kernel_name(void *context, uint64_t address, uint64_t *ret_start)
{
	*ret_start = 0xf000;
	return address >> 8 == 0xf0 ? "caller" : NULL;
}

static struct tracepoints *tracepoints_for(const char *print)
{
	AUTO(buffer) struct buffer data = tracing_data_for(print);
	struct tracepoints *tracepoints;

	ASSERT_SUCCESS(tracepoints_read(buffer_bytes(&data), &tracepoints));
	tracepoints_name_with(tracepoints, kernel_name, NULL);
	return tracepoints;
}

Test(tracepoint, only_those_in_use_are_kept)
{
	AUTO(tracepoints) struct tracepoints *tracepoints = tracepoints_for("\"\"");

	cr_assert_str_eq(tracepoint_name(tracepoints, ID), "test:event");
	cr_assert_str_eq(tracepoint_name(tracepoints, 5), "ftrace:print");
	cr_assert_str_eq(tracepoint_name(tracepoints, 301), "sched:sched_wakeup");
	cr_assert_null(tracepoint_name(tracepoints, 300));
}

static const struct {
	const char *print, *expected;
} examples[] = {
	{ "\"%s %d %s %s\", REC->comm, REC->count, __get_str(path), __get_rel_str(near)",
	  "a b -3 /etc ok" },
	{ "\"%pS %s %pI4\", (void *)REC->site, REC->why, REC->bytes",
	  "caller+0x10 because 10.0.0.1" },
	{ "\"%s\", __print_flags(REC->site & 0x1010, \"|\", { 0x10, \"A\" }, { 0x1000, \"B\" })",
	  "A|B" },
	{ "\"%d %d\", REC->site / REC->bytes[0], REC->site % (REC->bytes[3] + 6)", "6145 3" },
	{ "\"%.*s|%s\", REC->bytes[3], REC->comm, __print_hex(REC->bytes, REC->count + 5)",
	  "a|0a 00" },
	{ "\"-(\\\"-(%x\", REC->site & (0x1000 | 1)", "-(\"-(1000" },
	/* These cannot be followed. */
	{ "\"%u\", jiffies_to_msecs(REC->count)", AS_FIELDS },
	{ "\"%d\", REC->missing", AS_FIELDS },
	{ "\"%d\", REC->count ^ 1", AS_FIELDS },
	{ "\"%d\", REC->count ? 1 : REC->missing + 1", AS_FIELDS },
	{ "\"%s\", __get_str(missing)", AS_FIELDS },
	{ "\"%s\", __get_bitmask(missing)", AS_FIELDS },
	{ "\"%s\", __print_symbolic(REC->missing, { 0, \"zero\" })", AS_FIELDS },
	{ "\"%999999999d\", REC->count", AS_FIELDS },
	{ "\"%s\", __print_symbolic(REC->count, { 1 / 0, \"crash\" })", AS_FIELDS },
};

Test(tracepoint, follows_the_format_string_or_shows_the_fields)
{
	AUTO(buffer) struct buffer out = { 0 };

	EACH(example, examples) {
		AUTO(tracepoints) struct tracepoints *tracepoints = tracepoints_for(example->print);
		tracepoint_print(tracepoints, ID, bytes_of_payload(&usual), &out);
		ASSERT_TEXT(&out, example->expected, "%s", example->print);
	}
}

Test(tracepoint, fields_are_as_the_text_has_them)
{
	AUTO(tracepoints)
	struct tracepoints *tracepoints = tracepoints_for(
		"\"comm=%s call_site=%d site=%ps\", REC->comm, REC->count, REC->site");
	AUTO(buffer) struct buffer out = { 0 };
	struct tracepoint_field field;

	for (size_t i = 0; tracepoint_field(tracepoints, ID, i, &field); i++) {
		buffer_printf(&out, "|%s %zu%s ", field.name, field.size, field.is_text ? "t" : "");
		tracepoint_field_print(tracepoints, ID, bytes_of_payload(&usual), field.name, &out);
	}
	ASSERT_TEXT(&out,
		    "|comm 8t a b|count 4 -3|path 4t /etc|site 8 caller"
		    "|bytes 4 ARRAY[0a, 00, 00, 01]|near 4t ok|why 8 0xf800",
		    "the fields");
	cr_assert(tracepoint_field_print(tracepoints, ID, bytes_of_payload(&usual), "common_pid",
					 &out));
	cr_assert(!tracepoint_field_print(tracepoints, ID, bytes_of_payload(&usual), "com", &out));
	cr_assert(!tracepoint_field_print(tracepoints, 1, bytes_of_payload(&usual), "comm", &out));
}

Test(tracepoint, what_is_outside_the_payload_is_not_made_up)
{
	AUTO(tracepoints) struct tracepoints *tracepoints = tracepoints_for(examples[0].print);
	AUTO(buffer) struct buffer out = { 0 };

	tracepoint_print(tracepoints, ID, (struct bytes){ (const uint8_t *)&usual, 33 }, &out);
	ASSERT_TEXT(&out,
		    "comm=a b count=-3 path=[damaged] site=0xf010 bytes=[damaged] near=[damaged] "
		    "why=[damaged]",
		    "a short payload");
	tracepoint_print(tracepoints, 9, bytes_of_payload(&usual), &out);
	ASSERT_TEXT(&out, "[no format for tracepoint 9]", "an unknown id");
}

Test(tracepoint, numbers_in_a_payload_cannot_lead_astray)
{
	AUTO(tracepoints)
	struct tracepoints *tracepoints =
		tracepoints_for("\"ok %d %d %d %*s %s %s\", 7 / REC->count, 7 % REC->count, "
				"REC->bytes[REC->count], "
				"REC->count, REC->comm, __print_hex(REC->bytes, REC->count), "
				"__print_array(REC->bytes, REC->count, 8)");
	static const int32_t counts[] = { 0, -1, INT32_MAX, INT32_MIN, 65535, 1 << 20 };
	AUTO(buffer) struct buffer out = { 0 };
	struct payload payload = usual;

	EACH(count, counts) {
		payload.count = *count;
		tracepoint_print(tracepoints, ID, bytes_of_payload(&payload), &out);
		cr_assert(out.size < 1 << 20 && !strncmp(text_take(&out), "ok ", 3), "%d", *count);
	}
}

Test(tracepoint, damaged_tracing_data_is_refused_or_printed)
{
	AUTO(buffer) struct buffer whole = tracing_data_for(examples[0].print), out = { 0 };
	struct random random = { 0 };
	size_t printed = 0;

	for (int i = 0; i < 150; i++) {
		size_t size = random_one_in(&random, 8) ? 1 + random_below(&random, whole.size)
							: whole.size;
		AUTO_FREE uint8_t *data = memcpy(memory_new(size, 1), whole.data, size);
		AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
		struct payload payload = usual;

		random_text(&random, data + random_below(&random, size), 1);
		random_text(&random, (uint8_t *)&payload + random_below(&random, sizeof payload),
			    1);
		AUTO(error)
		struct error *error = tracepoints_read((struct bytes){ data, size }, &tracepoints);
		if (error) {
			cr_assert(strstr(error->message, "formats of the tracepoints"));
			continue;
		}
		tracepoint_print(tracepoints, ID, bytes_of_payload(&payload), &out);
		printed += *text_take(&out) == 'a';
	}
	cr_assert_gt(printed, 30);
}
