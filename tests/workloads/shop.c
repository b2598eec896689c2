/*
 * The program of docs/recipes.md. Usage: shop [stuck|serve]
 *
 * It spends CHECKSUM_MS of CPU in checksum(), and takes PAGES page faults both inside load_table()
 * and outside it. With $SHOP_PORT it only fails to open a file, and to connect to that port.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEEP static __attribute__((noinline))

#ifndef CHECKSUM_MS
#define CHECKSUM_MS 150
#endif

enum {
	PAGES = 1000
};

static pthread_mutex_t db_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long sink;

KEEP void checksum(long milliseconds)
{
	for (clock_t end = clock() + milliseconds * CLOCKS_PER_SEC / 1000; clock() < end;)
		for (long i = 0; i < 500000; i++)
			sink += i;
}

KEEP void parse_request(long milliseconds)
{
	checksum(milliseconds);
}

KEEP void pages_touch(void)
{
	size_t page = (size_t)getpagesize(), size = PAGES * page;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		pages[at] = 1;
}

KEEP void load_table(void)
{
	pages_touch();
}

KEEP void call_backend(void)
{
	usleep(100000);
}

KEEP void *update_row(void *unused)
{
	pthread_mutex_lock(&db_lock);
	pthread_mutex_unlock(&db_lock);
	return unused;
}

/* Holds the lock until its input has a byte. */
KEEP int checkpoint(void)
{
	pthread_t worker;

	pthread_mutex_lock(&db_lock);
	pthread_create(&worker, NULL, update_row, NULL);
	pthread_setname_np(worker, "worker");
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	sink = read(STDIN_FILENO, &(char){ 0 }, 1);
	pthread_mutex_unlock(&db_lock);
	return pthread_join(worker, NULL);
}

KEEP int fail(const char *port)
{
	struct sockaddr_in address = { AF_INET,
				       htons((uint16_t)strtol(port, NULL, 10)),
				       { htonl(INADDR_LOOPBACK) } };

	sink = open("shop.conf", O_RDONLY);
	sink = connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address,
		       sizeof address);
	return 0;
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "", *port = getenv("SHOP_PORT");

	if (port)
		return fail(port);
	if (!strcmp(scene, "stuck"))
		return checkpoint();
	if (!strcmp(scene, "serve")) {
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		for (;;) {
			parse_request(10);
			call_backend();
		}
	}
	pages_touch();
	load_table();
	parse_request(CHECKSUM_MS);
	call_backend();
	return 0;
}
