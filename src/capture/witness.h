/*
 * Tells a signal that was sent to sonde's whole process group from one that was sent to sonde
 * alone.
 *
 * They look the same on arrival. So an idle process stands in the group with every signal blocked,
 * and whatever is pending for it went to the group. It holds no fd, and ends when sonde does.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* Returns its pid, or 0 if it could not be started; then it has seen nothing. */
pid_t witness_start(void);

/* Both end it. The first does not wait, which leaves the second little to wait for. */
void witness_dismiss(pid_t witness);
void witness_await(pid_t witness);

/* Whether a signal that sonde has had reached that process too. */
bool witness_saw(pid_t witness, int number, pid_t process);
