/* Threads of sonde's own. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* It starts with every signal blocked, so they go to the main thread. Sets errno if it fails. */
bool thread_start(pthread_t *ret, void *(*run)(void *argument), void *argument);
/* The same, for work that is only worth a thread if that has another CPU. Fails if there is none.
 */
bool thread_start_beside(pthread_t *ret, void *(*run)(void *argument), void *argument);

/* Keeps the calling thread off one CPU, if the process may use another. */
void thread_shun(int cpu);

/* Has the calling thread run as soon as it wakes. */
void thread_hurry(void);
