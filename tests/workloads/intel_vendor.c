/*
 * Preloaded into perf, it makes an AMD processor pass for Intel's. perf asks the processor itself
 * which events to use, whatever /sys offers, and prints the answer into a string that it compares.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

int checked_print(char *text, size_t size, int level, size_t room, const char *format,
		  va_list values) __asm__("__vsnprintf_chk");

int checked_print(char *text, size_t size, int level, size_t room, const char *format,
		  va_list values)
{
	static const char amd[] = "AuthenticAMD", intel[] = "GenuineIntel";
	typeof(&checked_print) real = dlsym(RTLD_NEXT, "__vsnprintf_chk");
	int length = real(text, size, level, room, format, values);

	if (size >= sizeof amd && !strncmp(text, amd, strlen(amd)))
		memcpy(text, intel, sizeof intel - 1);
	return length;
}
