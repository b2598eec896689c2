/*
 * Two threads share one cache line falsely and another truly. It then prints its mappings, and
 * where its code and each part of its data are, for a test to make up the samples.
 */
#include <pthread.h>
#include <stdio.h>

#define LINE __attribute__((aligned(64)))
#define TELL(place) printf("%s %p\n", #place, (void *)&(place))

static struct {
	struct {
		int spare;
		volatile int hits;
	} workers[2];
	short grid[2][3];
	union {
		int whole;
		char bytes[4];
	} either;
	struct {
		long inner;
	};
	unsigned ready : 1, busy : 7, level : 8;
} tally LINE;

long total LINE = 1;
long quiet[8] LINE, mixed[8] LINE;

static void *work(void *number)
{
	for (int i = 0; i < 1000; i++) {
		tally.workers[number != NULL].hits++;
		__atomic_fetch_add(&total, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

int main(void)
{
	pthread_t other;
	char line[4096];
	FILE *maps = fopen("/proc/self/maps", "r");

	if (!maps)
		return 1;
	while (fgets(line, sizeof line, maps))
		printf("map %s", line);
	fclose(maps);
	if (pthread_create(&other, NULL, work, &other))
		return 1;
	work(NULL);
	pthread_join(other, NULL);
	TELL(work);
	TELL(tally.workers[0].hits);
	TELL(tally.workers[1].hits);
	TELL(tally.grid[1][2]);
	TELL(tally.either);
	TELL(tally.inner);
	TELL(total);
	TELL(quiet[1]);
	TELL(mixed[0]);
	TELL(mixed[1]);
	TELL(mixed[2]);
	printf("tally.{ready,busy} %p\n", (void *)(&tally.inner + 1));
	printf("tally.level %p\n", (void *)((char *)(&tally.inner + 1) + 1));
	return 0;
}
