#include "scenarios.h"

void return_at_once(void)
{
}

void call_frameless(void (*callback)(void))
{
    callback();
    NO_TAIL_CALL();
}

#ifndef WITH_FRAME_POINTERS
#ifdef __aarch64__
#define FRAME_REGISTER "x29"
#else
#define FRAME_REGISTER "rbp"
#endif

void call_clobbering(void (*callback)(void))
{
    register long datum __asm__(FRAME_REGISTER) = 42;
    __asm__ volatile("" : "+r"(datum));
    callback();
    __asm__ volatile("" : "+r"(datum));
}
#endif
