/* Finds the processes that carry sonde's output to the user. Tracing them would feed on itself. */
#pragma once

#include "base/vector.h"

/*
 * Adds those that read the pipe or pseudo-terminal behind `fd`, then those that read theirs: a
 * pager, tmux, sshd. It does its best with what /proc lets it see.
 */
void readers_find(int fd, id_list *pids);
