#include "binary/symbols.h"
#include "support/check.h"

Test(demangle, names_are_as_perf_and_rustc_show_them)
{
	static const char *const cases[][2] = {
		{ "_ZN3app5twiceEi", "app::twice" },
		{ "_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector<int, std::allocator<int> >::size" },
		{ "_Z4workv.isra.0.cold", "work" },
		{ "_Znwm@@GLIBCXX_3.4", "operator new" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZThn8_N1a1bEv", "non-virtual thunk to a::b()" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write" },
		{ "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
		  "app::main::{{closure}}" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
		{ "_RINvCs1234_7mycrate3foolE.llvm.123", "mycrate::foo::<i32>" },
		{ "" },
		{ "_" },
		{ "main" },
		{ "i" },
		{ "_Z" },
		{ "_Z99short" },
		{ "_Restore" },
		{ "_GLOBAL__sub_I_main" },
	};

	EACH(each, cases) {
		AUTO_FREE char *shown = symbol_demangle((*each)[0]);
		cr_assert_str_eq(shown ?: "(none)", (*each)[1] ?: "(none)", "%s: %s", (*each)[0],
				 shown);
	}
}

static void repeat(struct buffer *name, const char *text, int times)
{
	while (times--)
		buffer_add_string(name, text);
}

/* Template arguments of which each holds the one before it twice. `first` is the first's number. */
static void doublings_add(struct buffer *name, int first)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	for (int i = first; digits[i]; i++)
		buffer_printf(name, "FS%c_S%c_S%c_E", digits[i], digits[i], digits[i]);
}

static void assert_refused(struct buffer *name)
{
	const char *text = text_take(name);
	AUTO_FREE char *shown = symbol_demangle(text);

	cr_assert_null(shown, "%.80s", text);
}

Test(demangle, hostile_names_stay_mangled)
{
	AUTO(buffer) struct buffer name = { 0 };

	buffer_add_string(&name, "_Z1fI1a"); /* endless output */
	doublings_add(&name, 0);
	buffer_add_string(&name, "Ev");
	assert_refused(&name);

	buffer_add_string(&name, "_Z1fIDp1gI1a"); /* an endless search, before any output */
	doublings_add(&name, 1);
	buffer_add_string(&name, "EEv");
	assert_refused(&name);

	buffer_add_string(&name, "_Z"); /* endless backtracking */
	repeat(&name, "cvT_IL_Z", 100);
	assert_refused(&name);

	buffer_add_string(&name, "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE"); /* unprinted lifetimes */
	assert_refused(&name);

	static const char *const deep[][2] = { { "_Z1fI", "P" },
					       { "_RINvC1a1b", "R" },
					       { "_R", "Nv" } };
	EACH(each, deep) {
		for (int depth = 1000; depth <= 1000000; depth *= 10) {
			buffer_add_string(&name, (*each)[0]);
			repeat(&name, (*each)[1], depth);
			assert_refused(&name);
		}
	}

	AUTO_FREE char *afterwards = symbol_demangle("_RNvC1a1b");
	cr_assert_str_eq(afterwards, "a::b");
}
