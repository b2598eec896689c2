/* Random keys, sizes and samples, as a live profile decays under the browser. */
#include "view/browser.h"

#include <locale.h>
#include <wchar.h>

#include "analysis/decay.h"
#include "support/check.h"
#include "support/random.h"

static size_t screen_width, lines_put; /* the screen's callback has no context */

static void line_check(size_t y, enum ink ink, const char *text)
{
	wchar_t wide[1024];

	cr_assert_eq(y, lines_put++);
	cr_assert_lt(mbstowcs(wide, text, COUNT_OF(wide)), COUNT_OF(wide));
	/* A control character would make it -1. */
	cr_assert_eq(wcswidth(wide, COUNT_OF(wide)), (int)screen_width, "%s", text);
}

static void samples_invent(struct profile *profile, const struct perf_events *events,
			   struct random *random)
{
	static const char *const comms[] = { "plain", "日本語の長い名前です", "\033[2J\n",
					     "\xff\xe6\x97", "e\xcc\x81" };
	struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER };

	for (size_t left = random_below(random, 12); left; left--) {
		struct frame frames[5];
		struct stack stack = { frames, 1 + random_below(random, COUNT_OF(frames)),
				       random_one_in(random, 5) ? CUT_BROKEN : CUT_NONE };
		struct perf_record record = { &header, events->items[random_below(random, 2)],
					      .tid = 1 + random_below(random, 3),
					      .sample.period = 10 };
		for (size_t i = 0; i < COUNT_OF(frames); i++)
			frames[i].place =
				places_intern(profile->sites.places,
					      &(struct place){ .offset = random_below(random, 4) });
		profile_add(profile, &(struct observation){ &record, RANDOM_PICK(random, comms),
							    frames[0].place, stack, true });
	}
}

static void key_check(struct browser *browser, struct random *random)
{
	static const char bytes[] = "\n\n\n\t\033\033\177 +eecECg<>/tdkTzfn?0\xe6";
	size_t height = random_below(random, 14);
	uint64_t self = 0;

	browser_press(browser, random_one_in(random, 3)
				       ? PRESS_UP + (int)random_below(random, PRESS_HELP - PRESS_UP)
				       : (uint8_t)bytes[random_below(random, sizeof bytes)]);
	screen_width = random_below(random, 90);
	lines_put = 0;
	browser_screen(browser, screen_width, height, line_check);
	cr_assert_eq(lines_put, height);
	cr_assert(browser_line(browser) || !browser->lines.count);
	/* However the rows are split and sorted, each sample is in one of them. */
	VECTOR_EACH(row, &browser->histogram->rows)
		self += row_sums(browser->histogram, row, 0)[MEASURE_SAMPLES] * 10;
	cr_assert_eq(self, histogram_total(browser->histogram, 0));
}

static void generation_free(struct profile *profile)
{
	struct places *places = profile->sites.places;

	profile_free(profile);
	places_free(places);
}

Test(browser, every_screen_is_filled_exactly_with_text)
{
	AUTO(perf_events) struct perf_events events = { 0 };
	struct random random = { 1 };
	struct layout layout;
	struct profile_settings plan = { &layout,
					 { GRAPH_TREE, true, GRAIN_FUNCTION, 0.5 },
					 .children = true,
					 .keeps_threads = true,
					 .is_live = true };
	AUTO(browser) struct browser browser = { &events, &(struct report_style){ 0 }, &plan };
	unsigned seed = 0;

	cr_assert(setlocale(LC_CTYPE, "C.UTF-8"));
	for (int i = 0; i < 2; i++)
		perf_events_add(&events, &(struct perf_event_attr){ 0 })->name =
			string_format("event");
	cr_assert_null(layout_make(&(struct layout_request){ .children = true, .events = &events },
				   &layout));
	buffer_add_string(&browser.notes, "sonde: 名前 are missing\n  a hint\nanother\n");

	struct profile *gathering = profile_new(&plan, NULL, places_new(), NULL);
	for (int round = 0; round < 200; round++) {
		struct profile *past = browser.view.profile, *shown = gathering;
		samples_invent(shown, &events, &random);
		gathering = profile_new(&plan, NULL, places_new(), NULL);
		profile_decay(shown, gathering, &seed);
		browser_show(&browser, shown);
		if (past)
			generation_free(past);
		cr_assert_lt(profile_paths(shown)->end, 120); /* eight rounds bring 44 samples */
		for (int i = 0; i < 15; i++)
			key_check(&browser, &random);
	}
	generation_free(gathering);
	generation_free(browser.view.profile);
}
