/* Starts and ends threads, one after another. Usage: threads COUNT */
#include <pthread.h>
#include <stdlib.h>

static void *idle(void *unused)
{
	return NULL;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, idle, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}
