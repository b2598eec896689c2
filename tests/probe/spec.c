#include "probe/spec.h"

#include <inttypes.h>
#include <limits.h>

#include "support/check.h"
#include "support/random.h"

struct example {
	const char *text, *expected;
};

static void part_describe(struct buffer *out, const char *label, const char *part)
{
	if (part)
		buffer_printf(out, "%s{%s}", label, part);
}

static void spec_describe(struct buffer *out, const struct probe_spec *spec)
{
	part_describe(out, "group", spec->group);
	part_describe(out, "name", spec->name);
	part_describe(out, "provider", spec->provider);
	part_describe(out, spec->is_sdt ? "marker" : "function", spec->function);
	part_describe(out, "file", spec->file);
	if (spec->has_line)
		buffer_printf(out, "line{%u}", spec->line);
	if (spec->offset)
		buffer_printf(out, "offset{%" PRIu64 "}", spec->offset);
	part_describe(out, "return", spec->is_return ? "" : NULL);
	VECTOR_EACH(request, &spec->requests) {
		buffer_add_char(out, ' ');
		part_describe(out, "field", request->field);
		part_describe(out, request->kind == PROBE_REQUEST_RAW ? "raw" : "", request->root);
		VECTOR_EACH(step, &request->steps)
			if (step->member)
				part_describe(out, step->kind == PROBE_STEP_DOT ? "dot" : "arrow",
					      step->member);
			else
				buffer_printf(out, "index{%" PRId64 "}", step->index);
		part_describe(out, "type", request->type);
		part_describe(out, "user", request->in_user ? "" : NULL);
	}
}

static void text_describe(struct buffer *out, const char *text)
{
	AUTO(probe_spec) struct probe_spec spec;

	if (!error_describe(out, probe_spec_parse(text, &spec)))
		spec_describe(out, &spec);
}

Test(probe_spec, examples)
{
	static const struct example examples[] = {
		{ "g:n=f@a.c:3", "group{g}name{n}function{f}file{a.c}line{3}" },
		{ "f+0x10", "function{f}offset{16}" },
		{ "f.isra.0:2", "function{f.isra.0}line{2}" },
		{ "src/a.c++:12", "file{src/a.c++}line{12}" },
		{ "@Makefile:12", "file{Makefile}line{12}" },
		{ "a::f(char const*, int) const:1 x",
		  "function{a::f(char const*, int) const}line{1} {x}" },
		{ "a::f() constant", "function{a::f()} {constant}" },
		{ "A::operator+=%return", "function{A::operator+=}return{}" },
		{ "operator==", "function{operator==}" },
		{ "v<int, 3>::operator<<", "function{v<int, 3>::operator<<}" },
		{ "main.(*T).Work", "function{main.(*T).Work}" },
		{ "memcpy\\@GLIBC_2.2.5", "function{memcpy@GLIBC_2.2.5}" },
		{ "'odd name:1'", "function{odd name:1}" },
		{ "%sdt_libc:setjmp@/lib/c", "provider{libc}marker{setjmp}file{/lib/c}" },
		{ "sdt_libc:setjmp", "provider{libc}marker{setjmp}" },
		{ "sdt_open:3", "function{sdt_open}line{3}" },
		{ "f a=n::r->v[-2].b:x32@user",
		  "function{f} field{a}{n::r}arrow{v}index{-2}dot{b}type{x32}user{}" },
		{ "f +8(%di):b4@2/32 %si:u8[4]",
		  "function{f} raw{+8(%di)}type{b4@2/32} raw{%si}type{u8[4]}" },
		{ "f r->", "bad probe: expected a member [f r->\n     ^]" },
		{ "f+1:2", "bad probe: expected a blank or the end [f+1:2\n   ^]" },
		{ "f(int", "bad probe: expected a closing bracket [f(int\n     ^]" },
		{ "f x:int",
		  "bad probe: expected a type such as u8, s32, x64 or string [f x:int\n    ^]" },
		{ "f $retval", "bad probe: expected '%return' on a function whose $retval is "
			       "wanted [f $retval\n  ^]" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(example, examples) {
		text_describe(&out, example->text);
		ASSERT_TEXT(&out, example->expected, "%s", example->text);
	}
}

Test(probe_spec, ranges)
{
	static const struct {
		const char *text;
		unsigned first, last;
	} examples[] = { { "f", 0, UINT_MAX },
			 { "f:2", 2, UINT_MAX },
			 { "f@a.c:2+3", 2, 4 },
			 { "a.c:5-9", 5, 9 } };

	EACH(example, examples) {
		AUTO(probe_spec) struct probe_spec spec;
		unsigned last;
		ASSERT_SUCCESS(probe_range_parse(example->text, &spec, &last));
		cr_assert(spec.line == example->first && last == example->last, "%s",
			  example->text);
	}
}

static void choice_add(const struct example *choice, struct buffer *text, struct buffer *expected)
{
	buffer_add_string(text, choice->text);
	buffer_add_string(expected, choice->expected);
}

Test(probe_spec, parts_mean_the_same_in_any_company)
{
	static const struct example events[] = { { "", "" },
						 { "n=", "name{n}" },
						 { "g:n=", "group{g}name{n}" } };
	static const struct example functions[] = { { "f", "function{f}" },
						    { "a::f(int, b<c>)",
						      "function{a::f(int, b<c>)}" },
						    { "f*", "function{f*}" },
						    { "f@d/a.c", "function{f}file{d/a.c}" } };
	static const struct example places[] = {
		{ "", "" }, { ":7", "line{7}" }, { "+9", "offset{9}" }, { "%return", "return{}" }
	};
	static const struct example roots[] = { { " v", " {v}" }, { "\t x=v", " field{x}{v}" } };
	static const struct example steps[] = {
		{ "", "" }, { ".m", "dot{m}" }, { "->m", "arrow{m}" }, { "[3]", "index{3}" }
	};
	static const struct example types[] = { { "", "" },
						{ ":s", "type{s}" },
						{ ":string", "type{string}" } };
	AUTO(buffer) struct buffer text = { 0 }, expected = { 0 }, out = { 0 };
	struct random random = { 0 };

	for (int i = 0; i < 2000; i++) {
		choice_add(&RANDOM_PICK(&random, events), &text, &expected);
		choice_add(&RANDOM_PICK(&random, functions), &text, &expected);
		choice_add(&RANDOM_PICK(&random, places), &text, &expected);
		while (!random_one_in(&random, 3)) {
			choice_add(&RANDOM_PICK(&random, roots), &text, &expected);
			while (random_one_in(&random, 2))
				choice_add(&RANDOM_PICK(&random, steps), &text, &expected);
			choice_add(&RANDOM_PICK(&random, types), &text, &expected);
		}

		const char *probe = text_take(&text);
		text_describe(&out, probe);
		ASSERT_TEXT(&out, text_take(&expected), "%s", probe);
	}
}

/* A blank or a newline in what goes to tracefs as it is would start another argument, or probe. */
Test(probe_spec, any_text_is_parsed_or_pointed_into)
{
	static const char *const tokens[] = {
		"f",  "a.c", "::",    ":",	  "=",	     "@",
		"+",  "-",   "%",     "%return",  "$retval", "$vars",
		"->", ".",   "[",     "]",	  "(",	     ")",
		"<",  ">",   " ",     " ",	  "\n",	     "\\",
		"'",  "1",   "0x",    "operator", " const",  "sdt_",
		"u8", "b1",  "@user", ";",	  "\xff",    "99999999999999999999"
	};
	AUTO(buffer) struct buffer text = { 0 };
	struct random random = { 0 };

	for (int i = 0; i < 20000; i++) {
		for (size_t count = random_below(&random, 9); count--;)
			buffer_add_string(&text, RANDOM_PICK(&random, tokens));

		AUTO_FREE char *probe = string_format("%s", text_take(&text));
		AUTO(probe_spec) struct probe_spec spec;
		AUTO(error) struct error *error = probe_spec_parse(probe, &spec);
		if (error) {
			const char *caret = strrchr(error->hint, '\n');
			cr_assert(caret ? strlen(caret) <= strlen(probe) + 2 : !!strchr(probe, ';'),
				  "%s", probe);
			continue;
		}
		cr_assert(spec.function || (spec.file && spec.line), "%s", probe);
		VECTOR_EACH(request, &spec.requests)
			cr_assert(*request->root && !strpbrk(request->root, " \t\n"), "%s", probe);
	}
}
