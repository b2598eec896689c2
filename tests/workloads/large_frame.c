/* Spins under a large frame. Usage: large_frame BYTES touched|untouched [thread] */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define KEEP static __attribute__((noinline, used))

static volatile unsigned long sink;

KEEP void spin(void)
{
	for (long i = 0; i < 30000000; i++)
		sink += i;
}

KEEP void *large(void *arguments)
{
	char **argv = arguments;
	size_t size = strtoul(argv[1], NULL, 10), touched = *argv[2] == 't' ? size : 1;
	volatile char *frame = alloca(size);

	frame[0] = 1;
	for (size_t i = 0; i < touched; i++)
		frame[i] = 1;
	spin();
	sink += frame[0];
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 3)
		return 2;
	if (argc > 3)
		return pthread_create(&thread, NULL, large, argv) || pthread_join(thread, NULL);
	large(argv);
	return sink == 0;
}
