/* The versions of CPython whose memory sonde can read. */
#pragma once

#include "capture/bpf/python_records.h"

#define PYTHON_VERSIONS_KNOWN "3.11 to 3.15"

/* For a 64-bit build with the GIL. `version` is as PY_VERSION_HEX. NULL if it is not known. */
const struct python_layout *python_layout_find(uint32_t version);
