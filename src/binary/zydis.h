/* Zydis, which is loaded when it is first needed. */
#pragma once

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include "base/error.h"

#define ZYDIS(library, function) ((typeof(&Zydis##function))dlsym(library, "Zydis" #function))

struct error *zydis_load(void **ret) MUST_CHECK;
