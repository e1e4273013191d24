#pragma once

/* Neither inlined nor merged with a twin, so that it has a frame and a name of its own. */
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define NO_TAIL_CALL() __asm__ volatile("")

/* callbacks.c, built without frame pointers unless a test says otherwise. */
void return_at_once(void);
void call_frameless(void (*callback)(void));
void call_clobbering(void (*callback)(void));

/* no_cfi.S */
void call_from_assembly(void (*callback)(void));
