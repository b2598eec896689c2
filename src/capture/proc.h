/* Who is running, by /proc. The caller frees what it gets. */
#pragma once

#include "base/vector.h"

id_list proc_processes(void);
/* Empty if it has ended. */
id_list proc_threads(uint32_t pid);
/* Most come twice. A thread that ends while the list is read can hide others from one reading. */
id_list proc_threads_twice(uint32_t pid);

/* The path of what it runs, even if its leader has ended; or NULL, with errno set. */
char *proc_program(uint32_t pid);

/* The first number of a line of /proc/PID/status. */
uint32_t proc_number(const char *status, const char *key);
