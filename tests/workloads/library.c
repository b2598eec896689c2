/* Goes through many corners of the C library, briefly: switches, alloca(), callbacks and exits. */
#include <fnmatch.h>
#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char text[512];

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static __attribute__((noinline)) void *worker(void *result)
{
	return access("/no/such/worker", F_OK) ? result : NULL;
}

static void match(void)
{
	regex_t pattern;
	regmatch_t groups[2];
	glob_t found;

	regcomp(&pattern, "(a|[0-9])+\\.?", REG_EXTENDED);
	if (regexec(&pattern, "xa1.", 2, groups, 0))
		abort();
	regfree(&pattern);
	if (!glob("/de[v]/null", 0, NULL, &found) && !fnmatch("*n?l[a-z]", found.gl_pathv[0], 0))
		globfree(&found);
}

int main(int argc, char **argv)
{
	char words[][4] = { "e", "b", "d", "a", "c" };
	void *tree = NULL;
	pthread_t thread;
	double number;

	snprintf(text, sizeof text, "%g %5d %s %#x %c", pow(1.5, argc + 0.5), argc, "s", argc, 'c');
	if (sscanf(text, "%lf %*d %3s", &number, words[0]) != 2) /* NOLINT(cert-err34-c) */
		return 1;
	strftime(text, sizeof text, "%c %U %z", gmtime(&(time_t){ argc }));
	qsort(words, 5, sizeof *words, compare);
	tsearch(words[0], &tree, compare);
	tsearch(words[1], &tree, compare);
	tdelete(words[0], &tree, compare);
	match();
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);

	FILE *file = fopen("/dev/null", "w");
	fputs(text, file);
	exit(fclose(file));
}
