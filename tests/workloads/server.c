/* A threaded echo server on loopback, and its clients. Each thread's calls are always the same. */
#include <netinet/in.h>
#include <pthread.h>

#include "predict.h"

enum {
	CLIENTS = 4,
	ROUNDS = 20
};

static struct sockaddr_in address = { AF_INET };
static int listener;

static void *serve(void *unused)
{
	int fd = MUST(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
	char request[4];

	while (MUST(recv(fd, request, sizeof request, MSG_WAITALL)))
		MUST(send(fd, request, sizeof request, 0));
	return NULL;
}

static void *ask(void *unused)
{
	int fd = MUST(socket(AF_INET, SOCK_STREAM, 0));
	char reply[4];

	MUST(connect(fd, (struct sockaddr *)&address, sizeof address));
	for (int i = 0; i < ROUNDS; i++) {
		MUST(send(fd, "ping", sizeof reply, 0));
		MUST(recv(fd, reply, sizeof reply, MSG_WAITALL));
	}
	MUST(shutdown(fd, SHUT_WR));
	return NULL;
}

int main(void)
{
	pthread_t threads[2 * CLIENTS];
	socklen_t size = sizeof address;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	listener = MUST(socket(AF_INET, SOCK_STREAM, 0));
	MUST(bind(listener, (struct sockaddr *)&address, size));
	MUST(getsockname(listener, (struct sockaddr *)&address, &size));
	MUST(listen(listener, CLIENTS));
	for (int i = 0; i < 2 * CLIENTS; i++)
		pthread_create(&threads[i], NULL, i % 2 ? ask : serve, NULL);
	for (int i = 0; i < 2 * CLIENTS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
