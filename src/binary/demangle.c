/*
 * libiberty bounds its own stack, but neither its output nor its time. A name can refer back to
 * its own parts, and so double with every few bytes, even in parts that are never printed.
 */
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "binary/symbols.h"

enum {
	OUTPUT_LIMIT = 1 << 16,
	HARMLESS_LENGTH = 80, /* of C++; too short to double often */
};

struct demangling {
	sigjmp_buf give_up;
	int options; /* for C++ */
	size_t size;
	char text[OUTPUT_LIMIT];
};

static void text_add(const char *text, size_t size, void *context)
{
	struct demangling *demangling = context;

	if (size > OUTPUT_LIMIT - demangling->size)
		siglongjmp(demangling->give_up, 1);
	if (size)
		memcpy(demangling->text + demangling->size, text, size);
	demangling->size += size;
}

/* Rust goes first, since its older names are valid C++. Those end in a hash, of 17 with its h. */
static bool demangle(struct demangling *demangling, const char *name)
{
	demangling->size = 0;
	if ((name[1] == 'R' || strstr(name, "17h")) &&
	    rust_demangle_callback(name, DMGL_NO_OPTS, text_add, demangling))
		return true;
	demangling->size = 0;
	return cplus_demangle_v3_callback(name, demangling->options, text_add, demangling);
}

static bool demangle_within_size(struct demangling *demangling, const char *name)
{
	if (sigsetjmp(demangling->give_up, false))
		return false;
	return demangle(demangling, name);
}

static void on_time_up(int signal, siginfo_t *info, void *context)
{
	if (info->si_code == SI_TIMER)
		siglongjmp(((struct demangling *)info->si_value.sival_ptr)->give_up, 1);
}

static bool demangle_within_time(struct demangling *demangling, const char *name)
{
	static const struct itimerspec patience = { .it_value.tv_nsec = 50 * MILLISECOND };
	static const struct sigaction action = { .sa_sigaction = on_time_up,
						 .sa_flags = SA_SIGINFO | SA_NODEFER };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGVTALRM,
				  .sigev_value.sival_ptr = demangling,
				  ._sigev_un._tid = gettid() };
	volatile bool done = false;
	timer_t timer;

	if (sigaction(SIGVTALRM, &action, NULL) ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
		return false;
	if (!sigsetjmp(demangling->give_up, false)) {
		timer_settime(timer, 0, &patience, NULL);
		done = demangle(demangling, name);
	}
	timer_delete(timer);
	return done;
}

static char *demangle_with(const char *name, int options)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R' && name[1] != 'G'))
		return NULL;

	/* perf drops a version, and keeps "@plt". */
	size_t length = strcspn(name, "@");
	const char *suffix = strcmp(name + length, "@plt") ? "" : "@plt";
	AUTO_FREE char *cut = name[length] ? string_format("%.*s", (int)length, name) : NULL;
	struct demangling demangling;
	demangling.options = options;

	bool done = name[1] != 'R' && length <= HARMLESS_LENGTH
			    ? demangle_within_size(&demangling, cut ?: name)
			    : demangle_within_time(&demangling, cut ?: name);
	if (!done || !demangling.size)
		return NULL;

	char *text = memory_resize(NULL, demangling.size + strlen(suffix) + 1, 1);
	memcpy(mempcpy(text, demangling.text, demangling.size), suffix, strlen(suffix) + 1);
	return text;
}

char *symbol_demangle(const char *name)
{
	return demangle_with(name, DMGL_NO_OPTS);
}

char *symbol_signature(const char *name)
{
	return demangle_with(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

void symbol_demangle_here(void)
{
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGVTALRM);
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
}
