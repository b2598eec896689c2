/*
 * For this folder alone: whether a function's parameters are where the ABI puts them.
 *
 * Until the prologue has run, a parameter is not yet in the slot that its DWARF names. But an
 * optimiser may call a local function as it likes, and clang does not rename it when it does.
 */
#pragma once

#include "probe/variables.h"

/* For a view of an entry. Sets each one's `passing` if it can be trusted, and `is_astray`. */
void parameters_lay_out(const struct viewpoint *view, variable_list *parameters);
