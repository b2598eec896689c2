/* For this folder alone: a guard for the .dwo files that libdw opens by itself, unchecked. */
#pragma once

#include <elfutils/libdw.h>

#include "base/error.h"

/* Fails if a unit could lead libdw to a FIFO or a device. `path` is the real one of `dwarf`. */
struct error *split_units_check(Dwarf *dwarf, const char *path) MUST_CHECK;
