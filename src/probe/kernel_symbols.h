/* The running kernel's symbols, and which of them a kprobe may enter. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

struct kernel_symbol {
	uint64_t address; /* 0 if the kernel hides it */
	const char *name;
	const char *module; /* "" for the kernel's own */
	bool is_code, is_global;
	uint64_t padding; /* where that of the next function starts, or 0 */
};

struct forbidden_range {
	uint64_t start, end;
	const char *reason;
};

struct kernel_symbols {
	VECTOR(struct kernel_symbol) all; /* but for padding, and code that is made at run time */
	VECTOR(struct forbidden_range) forbidden;
	VECTOR(const char *) traceable; /* sorted; read when it is first needed */
	struct buffer text, traceable_text;
};

struct error *kernel_symbols_read(struct kernel_symbols *ret) MUST_CHECK;
void kernel_symbols_cleanup(struct kernel_symbols *symbols);

/* The first of that name, in any module; or NULL. */
const struct kernel_symbol *kernel_symbol_named(const struct kernel_symbols *symbols,
						const char *name);
/* The function that holds an address, or NULL. */
const struct kernel_symbol *kernel_symbol_at(const struct kernel_symbols *symbols,
					     uint64_t address);
/* How many have its name: in its module, or `anywhere`. */
size_t kernel_symbol_namesakes(const struct kernel_symbols *symbols,
			       const struct kernel_symbol *symbol, bool anywhere);

/* Why the kernel is sure to refuse a probe there, in words that follow "it"; or NULL. */
const char *kernel_symbol_obstacle(const struct kernel_symbols *symbols,
				   const struct kernel_symbol *symbol);
/* Stricter, and slow the first time: most kernels also refuse what is built without ftrace. */
bool kernel_symbol_is_offered(struct kernel_symbols *symbols, const struct kernel_symbol *symbol);

/* "/lib/modules/.../snd-pcm.ko.xz" is snd_pcm. The caller frees it. */
char *kernel_module_named(const char *path);
