/* How a program tells pathfinder which stretches of itself to follow. */
#pragma once

#define FOLLOW_CALL 0x50de /* a syscall that no kernel has */

/* Turns the following on, or off. It is inline, so that a stretch starts and ends in one frame. */
static inline __attribute__((always_inline)) void follow_toggle(void)
{
#ifdef __x86_64__
	long number = FOLLOW_CALL;

	__asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
#endif
}
