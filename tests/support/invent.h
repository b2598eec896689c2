/* Random records that get deep into the decoder, and that it must survive. */
#pragma once

#include "support/random.h"
#include "support/script.h"

/*
 * Adds the records of one call: perhaps its inputs and its being blocked, and then its end. Their
 * pieces follow the call's types, pointers within pointers too, but any may be missing, of the
 * wrong size or kind, or damaged. Returns how many events that is.
 */
size_t invent_call(struct random *random, struct script *script, enum syscall_abi abi,
		   int32_t number);

/* Adds a signal or an exit. */
void invent_notice(struct random *random, struct script *script, enum syscall_abi abi);
