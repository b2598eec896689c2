/* Calls tick(0) to tick(99), each of which writes `last` once. It is linked at a fixed address. */

static volatile long last;

void tick(long number);

__attribute__((noinline)) void tick(long number)
{
	last = number;
}

int main(void)
{
	for (long i = 0; i < 100; i++)
		tick(i);
	return 0;
}
