/* The syscalls of a recording, gathered in the same pass as its samples. */
#pragma once

#include "cmd/replay.h"
#include "view/call_slices.h"

struct replay_calls;

/* Taps the replay, which is borrowed. NULL if it has no syscalls. */
struct replay_calls *replay_calls_new(struct replay *replay);
void replay_calls_free(struct replay_calls *calls);
DEFINE_CLEANUP(replay_calls, struct replay_calls, replay_calls_free)

/* To be called after the last record. Returns the first damage, which spoils no other call. */
struct error *replay_calls_finish(struct replay_calls *calls) MUST_CHECK;
const struct call_slices *replay_calls_slices(const struct replay_calls *calls);
