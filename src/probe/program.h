/* For this folder alone: a file to be probed, with its symbols and whatever DWARF it has. */
#pragma once

#include "binary/linkage.h"
#include "probe/abi.h"
#include "probe/probe.h"
#include "probe/units.h"

struct program {
	char *path;
	bool in_kernel;
	char *module; /* its name, if it is a module of the kernel's */
	struct object *object;
	const struct abi *abi;
	function_symbols functions; /* by address */
	struct units units;
	struct Dwfl *linker; /* has given a module's sections addresses */
	struct Dwfl_Module *linked;
	Dwarf_CFI *frames;
};

/* Whether the search names a file: with -x, with -k, or with -m and a path. */
bool probe_search_has_file(const struct probe_search *search);

struct error *program_open(const struct probe_search *search, struct program **ret) MUST_CHECK;
void program_free(struct program *program);
DEFINE_CLEANUP(program, struct program, program_free)

/* Reads it, for all that follows. Most programs have none, and that is no failure. */
void program_read_dwarf(struct program *program);
/* To say that `what` needs DWARF, and how to get it. */
struct error *program_lacks_dwarf(const struct program *program, const char *what) MAKES_ERROR;

/* Of aliases, a global one. NULL if none covers the address. */
const struct function_symbol *program_function_at(const struct program *program, uint64_t address);
/* Any symbol, by its name. */
bool program_symbol(struct program *program, const char *name, struct symbol *ret);
/* An address as the running kernel can find it: "SYMBOL" and an offset. NULL if it cannot. */
const char *program_kernel_anchor(struct program *program, uint64_t address, uint64_t *ret_offset);

/* The canonical frame address there, if it is at a fixed distance from a register. */
bool program_frame_address(struct program *program, uint64_t address, unsigned *ret_register,
			   int64_t *ret_offset);
