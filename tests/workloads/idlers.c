/* Threads that wait, each in its own function and for its own reason. Usage: idlers SCENE [N] */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP static __attribute__((noinline))
#define MS 1000

pthread_mutex_t db_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held, is_updated;
static long number;
static volatile long sink;
static int pipe_ends[2], socket_ends[2];

struct actor {
	const char *name;
	void (*act)(void);
	pthread_t thread;
};

static void *actor_run(void *argument)
{
	const struct actor *actor = argument;

	pthread_setname_np(pthread_self(), actor->name);
	actor->act();
	return NULL;
}

/* The cast ends with one that has no name. */
KEEP void play(struct actor *cast)
{
	for (struct actor *actor = cast; actor->name; actor++)
		pthread_create(&actor->thread, NULL, actor_run, actor);
	for (struct actor *actor = cast; actor->name; actor++)
		pthread_join(actor->thread, NULL);
}

static inline __attribute__((always_inline)) void burn(long milliseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 100000; i++)
			sink++;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
		 milliseconds);
}

KEEP void slow_backend(void)
{
	usleep(100 * MS);
}

KEEP void hold(void)
{
	for (long i = 0; i < number; i++) {
		pthread_mutex_lock(&db_lock);
		sem_post(&is_held);
		slow_backend();
		pthread_mutex_unlock(&db_lock);
		sem_wait(&is_updated);
	}
}

KEEP void update_row(void)
{
	pthread_mutex_lock(&db_lock);
	sink++;
	pthread_mutex_unlock(&db_lock);
}

KEEP void suffer(void)
{
	for (long i = 0; i < number; i++) {
		sem_wait(&is_held);
		update_row();
		sem_post(&is_updated);
	}
}

KEEP void await_pipe(void)
{
	sink = read(pipe_ends[0], &(char){ 0 }, 1);
}

KEEP void await_socket(void)
{
	sink = recv(socket_ends[0], &(char){ 0 }, 1, 0);
}

KEEP void await_poll(void)
{
	poll(NULL, 0, 200);
}

KEEP void await_child(void)
{
	if (!fork())
		_exit(usleep(200 * MS));
	wait(NULL);
}

KEEP void await_file(void)
{
	flock(open("ledger", O_RDONLY), LOCK_EX);
}

KEEP void await_time(void)
{
	usleep(200 * MS);
	sink = write(pipe_ends[1], "", 1) + write(socket_ends[1], "", 1);
	close((int)number);
}

KEEP void await_cue(void)
{
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	sink = read(STDIN_FILENO, &(char){ 0 }, 1);
	exit(0);
}

KEEP void work_and_rest(void)
{
	for (int i = 0; i < 10; i++) {
		burn(10);
		usleep(20 * MS);
	}
}

KEEP void serial_phase(void)
{
	burn(100);
}

KEEP void parallel_phase(void)
{
	burn(101);
}

KEEP void contend(void)
{
	for (long i = 0; i < number; i++) {
		pthread_mutex_lock(&db_lock);
		for (int step = 0; step < 200; step++)
			sink++;
		pthread_mutex_unlock(&db_lock);
	}
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	number = argc > 2 ? strtol(argv[2], NULL, 10) : 3;
	sem_init(&is_held, 0, 0);
	sem_init(&is_updated, 0, 0);
	if (pipe(pipe_ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends))
		return 1;
	if (!strcmp(scene, "lock")) {
		play((struct actor[]){ { "holder", hold }, { "victim", suffer }, { 0 } });
	} else if (!strcmp(scene, "reasons")) {
		number = open("ledger", O_RDONLY | O_CREAT, 0644);
		flock((int)number, LOCK_EX);
		play((struct actor[]){ { "pipe", await_pipe },
				       { "socket", await_socket },
				       { "poll", await_poll },
				       { "child", await_child },
				       { "file", await_file },
				       { "time", await_time },
				       { 0 } });
	} else if (!strcmp(scene, "parked")) {
		pthread_mutex_lock(&db_lock);
		play((struct actor[]){ { "victim", update_row },
				       { "pipe", await_pipe },
				       { "cue", await_cue },
				       { 0 } });
	} else if (!strcmp(scene, "mixed")) {
		play((struct actor[]){ { "first", work_and_rest },
				       { "second", work_and_rest },
				       { "third", work_and_rest },
				       { 0 } });
	} else if (!strcmp(scene, "phases")) {
		serial_phase();
		play((struct actor[]){
			{ "first", parallel_phase }, { "second", parallel_phase }, { 0 } });
	} else if (!strcmp(scene, "contend")) {
		struct actor cast[5] = { 0 };
		for (int i = 0; i < 4; i++)
			cast[i] = (struct actor){ "contender", contend };
		play(cast);
	} else {
		return 2;
	}
	return 0;
}
