#include "probe/kernel_symbols.h"

#include <fcntl.h>

#include "base/file.h"
#include "host/tracefs.h"

#define BLACKLISTED "is blacklisted: the kernel runs it where a kprobe's trap cannot be handled"

/* These files give no size. The text ends with a NUL, even on failure. */
static struct error *text_read(const char *path, struct buffer *text)
{
	enum {
		CHUNK = 1 << 20
	};
	AUTO_CLOSE int fd = -1;
	struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);

	for (size_t wanted = 0; !error && text->size == wanted; wanted += CHUNK)
		error = file_read(fd, (off_t)text->size, CHUNK, text);
	buffer_add_char(text, '\0');
	return error ? error_prefix(error, "cannot read %s", path) : NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* "ffffffffc0a01000 t name\t[module]" */
static void line_take(struct kernel_symbols *symbols, char *line)
{
	uint64_t address = strtoull(line, &line, 16);

	if (strnlen(line, 4) < 4)
		return;

	char type = line[1], *rest = line + 3;
	const char *name = strsep(&rest, "\t");
	const char *module = rest && *rest++ ? strsep(&rest, "]") : "";
	bool is_padding = starts_with(name, "__pfx_") || starts_with(name, "__cfi_");
	if (is_padding && symbols->all.count)
		symbols->all.items[symbols->all.count - 1].padding = address;
	if (*name == '$' || is_padding || !strcmp(module, "bpf") ||
	    starts_with(module, "__builtin__"))
		return;
	*VECTOR_ADD(&symbols->all) =
		(struct kernel_symbol){ address, name, module, strchr("tTwW", type), type < 'a' };
}

/* The blacklist is in debugfs, which may not be mounted. Most of it is these sections. */
static void forbidden_read(struct kernel_symbols *symbols)
{
	static const struct {
		const char *start, *end, *reason;
	} sections[] = {
		{ "_sinittext", "_einittext", "ran while the kernel started, and has been freed" },
		{ "__noinstr_text_start", "__noinstr_text_end", BLACKLISTED },
		{ "__kprobes_text_start", "__kprobes_text_end", BLACKLISTED },
		{ "__entry_text_start", "__entry_text_end", BLACKLISTED },
	};
	AUTO(buffer) struct buffer text = { 0 };

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const struct kernel_symbol *start = kernel_symbol_named(symbols, sections[i].start);
		const struct kernel_symbol *end = kernel_symbol_named(symbols, sections[i].end);
		if (start && end)
			*VECTOR_ADD(&symbols->forbidden) =
				(struct forbidden_range){ start->address, end->address,
							  sections[i].reason };
	}

	error_free(text_read("/sys/kernel/debug/kprobes/blacklist", &text));
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		uint64_t start = strtoull(line, &line, 16);
		if (*line == '-')
			*VECTOR_ADD(&symbols->forbidden) =
				(struct forbidden_range){ start, strtoull(line + 1, NULL, 16),
							  BLACKLISTED };
	}
}

struct error *kernel_symbols_read(struct kernel_symbols *ret)
{
	TRY(text_read("/proc/kallsyms", &ret->text));
	for (char *rest = ret->text.data, *line; (line = strsep(&rest, "\n"));)
		line_take(ret, line);
	forbidden_read(ret);
	return NULL;
}

void kernel_symbols_cleanup(struct kernel_symbols *symbols)
{
	free(symbols->all.items);
	free(symbols->forbidden.items);
	free(symbols->traceable.items);
	buffer_cleanup(&symbols->text);
	buffer_cleanup(&symbols->traceable_text);
}

const struct kernel_symbol *kernel_symbol_named(const struct kernel_symbols *symbols,
						const char *name)
{
	VECTOR_EACH(symbol, &symbols->all)
		if (!strcmp(symbol->name, name))
			return symbol;
	return NULL;
}

const struct kernel_symbol *kernel_symbol_at(const struct kernel_symbols *symbols, uint64_t address)
{
	enum {
		LONGEST_FUNCTION = 1 << 20
	};
	const struct kernel_symbol *best = NULL;

	VECTOR_EACH(symbol, &symbols->all)
		if (symbol->address && address - symbol->address < LONGEST_FUNCTION &&
		    (!best || symbol->address >= best->address))
			best = symbol;
	return best && best->is_code ? best : NULL;
}

size_t kernel_symbol_namesakes(const struct kernel_symbols *symbols,
			       const struct kernel_symbol *symbol, bool anywhere)
{
	size_t count = 0;

	VECTOR_EACH(other, &symbols->all)
		count += !strcmp(other->name, symbol->name) &&
			 (anywhere || !strcmp(other->module, symbol->module));
	return count;
}

const char *kernel_symbol_obstacle(const struct kernel_symbols *symbols,
				   const struct kernel_symbol *symbol)
{
	if (!symbol->is_code)
		return "is a variable, and not a function";
	VECTOR_EACH(range, &symbols->forbidden)
		if (range->start <= symbol->address && symbol->address < range->end)
			return range->reason;
	return NULL;
}

static int name_compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void traceable_read(struct kernel_symbols *symbols)
{
	struct buffer *text = &symbols->traceable_text;
	AUTO_FREE char *tracefs = NULL;

	error_free(tracefs_find("", &tracefs)
			   ?: tracefs_read(tracefs, "available_filter_functions", text));
	buffer_add_char(text, '\0');
	for (char *rest = text->data, *line; (line = strsep(&rest, "\n")) && *line;)
		*VECTOR_ADD(&symbols->traceable) = strsep(&line, " ");
	VECTOR_SORT(&symbols->traceable, name_compare);
}

bool kernel_symbol_is_offered(struct kernel_symbols *symbols, const struct kernel_symbol *symbol)
{
	if (kernel_symbol_obstacle(symbols, symbol))
		return false;
	if (!symbols->traceable_text.size)
		traceable_read(symbols);
	return !symbols->traceable.count ||
	       VECTOR_SEARCH(&symbols->traceable, &symbol->name, name_compare);
}

char *kernel_module_named(const char *path)
{
	const char *file = basename(path);
	char *name = string_format("%.*s", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}
