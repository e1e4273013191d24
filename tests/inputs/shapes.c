/* Shapes a prologue-matching checker gets wrong. All are built WITH the flags. */
extern int ext(int);
extern void use(void *);
extern void rare(int) __attribute__((cold));
int leaf(int x)
{
    return x * 3;
}
int tail(int x)
{
    return ext(x + 1);
}
int wrapped(int *p)
{
    if (__builtin_expect(*p > 0, 1))
        return *p;
    return ext(0) + 1;
}
int split(int x)
{
    int a = ext(x);
    if (a < 0) {
        rare(a);
        rare(x);
        a = ext(a * x);
    }
    return ext(a) + x;
}
int realigned(int n)
{
    _Alignas(64) char a[64];
    char v[n];
    use(a);
    use(v);
    return a[0];
}
