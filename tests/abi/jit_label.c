#include "abi/jit_label.h"

#include "support/check.h"

static void label_check(const char *name, const char *expected)
{
	struct jit_label label = jit_label_parse(name);
	AUTO_FREE char *found = string_format(
		"%.*s|%.*s|%u", (int)label.function.size, label.function.data, (int)label.file.size,
		label.file.size ? (const char *)label.file.data : "", label.line);

	cr_expect_str_eq(found, expected);
}

Test(jit_label, v8)
{
	label_check("JS:*parse /srv/app.js:12:15", "parse|/srv/app.js|12");
	label_check("LazyCompile:~parse /srv/app.js:12", "parse|/srv/app.js|12");
	label_check("JS:^get size /my app/a.js:3:1", "get size|/my app/a.js|3");
	label_check("JS:+'run file:///srv/a.mjs:7:2", "run|/srv/a.mjs|7");
	label_check("Eval:~ node:internal/main:1:1", "|node:internal/main|1");
}

Test(jit_label, hotspot)
{
	label_check("long[] app.Main$1.parse(int, java.lang.String)", "app.Main$1.parse||0");
	label_check("void Hot.<init>()", "Hot.<init>||0");
}

Test(jit_label, other_names_stay)
{
	const char *const names[] = { "",
				      "JS:",
				      "JS:* :",
				      "StubRoutines (1)",
				      "RegExp:a b:1",
				      "void [App] App.Main::Run()[QuickJitted]",
				      "py::main:/srv/app.py" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *expected = string_format("%s||0", names[i]);
		label_check(names[i], expected);
	}
}
