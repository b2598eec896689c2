/*
 * Functions to probe. Each call prints what a probe on it should see: "EVENT FIELD=VALUE...".
 * Values come from argc, so that an optimiser cannot fold them.
 */
#include <stdbool.h>
#include <stdio.h>

/* Its functions are external, with GCC's attributes, so that they stay as they are written. */
/* NOLINTBEGIN(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */

#define KEEP __attribute__((noinline, noclone))

struct pair {
	long first;
	double middle;
};

struct halves {
	unsigned low, high;
};

struct large {
	long words[4];
};

struct node {
	short id;
	unsigned flag : 3, wide : 9;
	union {
		int number;
		char letter;
	};
	char label[8];
	int grid[2][3];
	struct halves inner;
	struct node *next;
};

enum colour {
	RED,
	GREEN = 5,
	BLUE = -2
};

int counter;
static struct halves hidden;

KEEP int scalars(signed char tiny, unsigned short small, double real, long big, bool yes,
		 enum colour colour)
{
	printf("scalars tiny=%d small=%u big=%ld yes=%d colour=%d\n", tiny, small, big, yes,
	       colour);
	printf("scalars__return result=%d\n", tiny + (int)real);
	return tiny + (int)real;
}

KEEP void many(int a, int b, int c, int d, int e, int f, int g, long h)
{
	printf("many a=%d b=%d c=%d d=%d e=%d f=%d g=%d h=%ld\n", a, b, c, d, e, f, g, h);
}

KEEP struct large by_value(struct pair pair, struct large large, struct halves halves, int last)
{
	printf("by_value first=%ld words=%ld high=%u last=%d\n", pair.first, large.words[2],
	       halves.high, last);
	large.words[1] = last + (long)pair.middle + halves.low;
	printf("by_value__return words=%ld\n", large.words[1]);
	return large;
}

KEEP void members(struct node *node, const char **words)
{
	printf("members id=%d wide=%u number=%d label=\"%s\" grid=%d high=%u id_1=%d words=\"%s\" "
	       "counter=%d low=%u\n",
	       node->id, node->wide, node->number, node->label, node->grid[1][2], node->inner.high,
	       node->next->id, words[1], counter, hidden.low);
	hidden.low++;
}

static inline __attribute__((always_inline)) void inlined(int value)
{
	printf("inlined value=%d\n", value);
}

/* gcc clones this one, and clang drops a parameter without a word. */
static __attribute__((noinline)) void cloned(int unused, int constant, int kept)
{
	printf("cloned kept=%d\n", kept + constant - 7);
}

KEEP long opaque(int number)
{
	return *(volatile int *)&number;
}

KEEP void lines(int count)
{
	for (int i = 0; i < count; i++) {
		long square = opaque(-i * i);
		printf("lines i=%d square=%ld\n", i, square); /* the probed line */
	}
}

int main(int argc, char **argv)
{
	struct node last = { (short)(argc + 30) };
	struct node node = { (short)(argc + 1), 5,
			     300 + argc,	{ -7 },
			     "label",		{ { 1, 2, 3 }, { 4, 5, -6 } },
			     { 8, 9 },		&last };
	char word[] = "second";

	counter = scalars((signed char)(argc + 99), 65000 + argc, argc * 2.5, -5000000000LL * argc,
			  argc, argc ? BLUE : GREEN);
	many(argc, -argc, argc + 2, argc + 3, argc + 4, argc + 5, argc - 9, argc - 5000L);
	by_value((struct pair){ -argc, 1.5 }, (struct large){ { 1, 2, argc + 2, 4 } },
		 (struct halves){ 6, argc + 6 }, argc + 40);
	for (int i = 0; i <= argc; i++) {
		counter -= argc;
		members(&node, (const char *[]){ argv[0], word });
	}
	inlined(argc);
	cloned(argc, 7, argc + 10);
	inlined((int)opaque(counter));
	cloned(counter, 7, argc + 20);
	lines(argc + 2);
	return 0;
}
/* NOLINTEND(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */
