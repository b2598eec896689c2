/* Prints what its function and its SDT markers are given, as a probe's fields must show it. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier): sdt.h's own name */
#include <stdio.h>
#include <sys/sdt.h>

/* Its functions are external, with GCC's attributes, so that they stay as they are written. */
/* NOLINTBEGIN(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */

struct order {
	int id;
	unsigned char lane;
};

__attribute__((section(".probes"))) volatile unsigned short shop_sale_semaphore;
__attribute__((section(".probes"))) volatile unsigned short shop_close_semaphore;
long takings[2] = { 1, -100 };

__attribute__((noipa)) int serve(struct order *order, const char *who, int change, double tip)
{
	printf("serve id=%d name=\"%s\" change=%d\n", order->id, who, change);
	takings[1] += change + (long)tip;
	fflush(stdout);
	if (shop_sale_semaphore) {
		STAP_PROBE4(shop, sale, order->id, who, -5, takings[1]);
		printf("sale arg1=%d name=\"%s\" arg3=-5 arg4=%ld\n", order->id, who, takings[1]);
	}
	return change * 2;
}

int main(void)
{
	for (int i = 0; i < 3; i++)
		serve(&(struct order){ 40 + i }, i ? "bob" : "ann", -i, 0.5);
	STAP_PROBE(shop, close);
	return 0;
}
/* NOLINTEND(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */
