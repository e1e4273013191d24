/*
 * As it starts, a static glibc reads /proc/self/exe, in case a library with $ORIGIN is loaded later. The shim loads
 * none, so its link puts this in that function's place. The answer is glibc's own for "not known".
 */
const char *unknown_origin(void) __asm__("__wrap__dl_get_origin") __attribute__((used));

const char *unknown_origin(void)
{
    return (const char *)-1;
}
