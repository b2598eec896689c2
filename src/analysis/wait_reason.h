/* What a thread is blocked on, in a few words. */
#pragma once

#include "abi/wait_note.h"
#include "base/buffer.h"
#include "machine/machine.h"

/*
 * Adds the likes of "sleep", "file app.log" or "lock db_lock". `threads` has a key for each tid
 * that lives.
 */
void wait_reason(struct buffer *out, const struct wait_note *note, struct machine *machine,
		 const struct map *threads);

/* Whether the thread's call is a futex's. The hooks take any call that looks like one for it. */
bool wait_is_for_futex(const struct wait_note *note);
