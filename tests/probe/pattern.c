#include "probe/pattern.h"

#include "support/check.h"

/* The mangled names are gcc's. */
Test(probe_pattern, matches)
{
	static const struct {
		const char *pattern, *name;
		bool matches;
	} examples[] = {
		{ "f", "f.isra.0.constprop.1", true },
		{ "f", "f@@VERSION_1", true },
		{ "f", "ff", false },
		{ "main", "main.part", false },
		{ "main.(*T).f", "main.(xT).f", false },
		{ "a::f", "_ZN1a1fB5cxx11Ev", true },
		{ "a::f(void)", "_ZN1a1fEv", true },
		{ "a::f()", "_ZNK1a1fEv", false },
		{ "a::f() const", "_ZNK1a1fEv", true },
		{ "f(const char *, int)", "_Z1fPKci", true },
		{ "f(char *, int)", "_Z1fPKci", false },
		{ "f", "_Z1fIiEvT_", true },
		{ "f<int>(int)", "_Z1fIiEvT_", true },
		{ "f<long>", "_Z1fIiEvT_", false },
		{ "a::operator()", "_ZN1aclEi", true },
		{ "a::operator*", "_ZN1amLEi", false },
		{ "a::operator<", "_ZN1altEi", true },
		{ "a::~a", "_ZN1aD2Ev", true },
		{ "operator new", "_Znwm", true },
		{ "a::*", "_ZN1a1fEv", true },
		{ "f", "_ZN1a1fEv", false },
	};

	EACH(example, examples) {
		AUTO(pattern) struct pattern pattern = pattern_make(example->pattern);
		cr_expect(pattern_matches(&pattern, example->name) == example->matches, "%s and %s",
			  example->pattern, example->name);
	}
}

Test(probe_pattern, counts_parameters)
{
	cr_expect(symbol_parameter_count("_Z1fv") == 0);
	cr_expect(symbol_parameter_count("_Z1fPKcz") == 1);
	cr_expect(symbol_parameter_count("_Z1fPFviiE1pIiiE") == 2);
	cr_expect(symbol_parameter_count("f") == SIZE_MAX);
}
