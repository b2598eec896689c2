/*
 * Page faults in touch(), an exact number under each stack. Usage: tally [later | odd | wait].
 *
 *     main;parse;touch                    300, or later 900
 *     main;render;touch                   100, or later 104
 *     main;legacy;touch                    50, or later none
 *     main;descend;descend;descend;touch   50
 *     helper;render;touch                 500, in a thread named kin
 *
 * With odd, there are only 10, under names that try to become markup. With wait there are
 * none: kin waits in knock() on the lock `door`, which main holds while it sleeps in linger().
 */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SIZE 0x10000

static char *page;
static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_knocking;

static void touch(int count)
{
	while (count--) {
		*(volatile char *)page = 1;
		madvise(page, SIZE, MADV_DONTNEED);
	}
}

static void parse(int count)
{
	touch(count);
}

static void render(int count)
{
	touch(count);
}

static void legacy(void)
{
	touch(50);
}

static void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		touch(50);
}

static void *helper(void *unused)
{
	prctl(PR_SET_NAME, "kin");
	render(500);
	return unused;
}

static void *knock(void *unused)
{
	prctl(PR_SET_NAME, "kin");
	is_knocking = 1;
	pthread_mutex_lock(&door);
	return unused;
}

static int linger(void)
{
	pthread_t thread;

	pthread_mutex_lock(&door);
	if (pthread_create(&thread, NULL, knock, NULL))
		return 1;
	while (!is_knocking)
		usleep(1000);
	usleep(300 * 1000);
	pthread_mutex_unlock(&door);
	return pthread_join(thread, NULL);
}

static void odd(void) __asm__("\"</script><!--<img src=x onerror=alert(1)>\"");
static void odd(void)
{
	prctl(PR_SET_NAME, "<b>\"\x1b[1m\n\xff\xc3\xa9");
	touch(10);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	int is_later = !strcmp(scene, "later");
	pthread_t thread;

	if (!strcmp(scene, "wait"))
		return linger();
	page = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!strcmp(scene, "odd")) {
		odd();
		return 0;
	}
	parse(is_later ? 900 : 300);
	render(is_later ? 104 : 100);
	if (!is_later)
		legacy();
	descend(3);
	return pthread_create(&thread, NULL, helper, NULL) || pthread_join(thread, NULL);
}
