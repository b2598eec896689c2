/* Threads that are all alive at once, and each do the same work. Usage: crowd COUNT */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t all_here;

static void *work(void *unused)
{
	pthread_barrier_wait(&all_here);
	for (volatile int i = 0; i < 50000; i++)
		if (i % 5000 == 0)
			getppid();
	pthread_barrier_wait(&all_here);
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_barrier_init(&all_here, NULL, count);
	while (--count)
		if (pthread_create(&thread, &small, work, NULL))
			return 1;
	work(NULL);
	return 0;
}
