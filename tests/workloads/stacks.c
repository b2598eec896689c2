/* Call stacks that profilers get wrong. Usage: stacks CASE. Every spin() has main() above it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#define KEEP static __attribute__((noinline, used))
#define UNIT 100000000L

static volatile unsigned long sink;

KEEP void spin(long rounds)
{
	while (rounds--)
		sink += rounds;
}

KEEP void parse(void)
{
	spin(3 * UNIT);
	sink++;
}

KEEP void render(void)
{
	spin(UNIT);
	sink++;
}

KEEP void recurse(int depth)
{
	volatile char local[40] = { 1 };

	if (depth)
		recurse(depth - 1);
	else
		spin(UNIT);
	sink += local[0];
}

KEEP void big_frame(size_t touched)
{
	volatile char local[20000];

	local[0] = 1;
	for (size_t i = 0; i < touched; i++)
		local[i] = 1;
	spin(UNIT);
	sink += local[0];
}

KEEP void on_signal(int signal)
{
	spin(UNIT); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
	sink += signal;
}

KEEP void raiser(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	sink++;
}

KEEP void rust_style(void) __asm__("_RNvNtCs1234_7mycrate3foo3bar");
KEEP void rust_style(void)
{
	for (long i = 0; i < UNIT; i++)
		sink ^= i;
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (!strcmp(name, "callers")) {
		parse();
		render();
	} else if (!strcmp(name, "deep")) {
		recurse(300);
	} else if (!strcmp(name, "big") || !strcmp(name, "sparse")) {
		big_frame(*name == 'b' ? 20000 : 1);
	} else if (!strcmp(name, "signal")) {
		raiser();
	} else if (!strcmp(name, "rust")) {
		rust_style();
	} else if (!strcmp(name, "odd-name")) {
		prctl(PR_SET_NAME, "[a 7] <b>;\x1b[1m\n");
		spin(UNIT);
	} else {
		fputs("cases: callers deep big sparse signal rust odd-name\n", stderr);
		return 2;
	}
	return 0;
}
