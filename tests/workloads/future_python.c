/* Exports what marks a program as CPython, in a version that does not exist, and spins. */
#include <time.h>

const unsigned long Py_Version = 0x036300f0;

__attribute__((noinline)) void PyEval_EvalFrameEx(void);

void PyEval_EvalFrameEx(void)
{
	while (clock() < CLOCKS_PER_SEC / 20)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

int main(void)
{
	PyEval_EvalFrameEx();
	return 0;
}
