// Exceptions that pass through probed functions.
#include <cstdio>

#define KEEP extern "C" __attribute__((noipa))

KEEP int risky(int n)
{
	if (n % 2)
		throw n;
	return n * 10;
}

KEEP int relay(int n)
{
	return n > 3 ? risky(n) : risky(n) + 1; // a tail call, and a plain one
}

KEEP int shield(int n)
{
	try {
		return relay(n);
	} catch (int thrown) {
		return -thrown;
	}
}

int main()
{
	for (int n = 1; n <= 4; n++)
		printf("%d\n", shield(n));
}
