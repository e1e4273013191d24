extern int ext(int);
int plain(int x)
{
    return ext(x) + 1;
}
__attribute__((optimize("O3"))) int attr_o3(int x)
{
    return ext(x) + 2;
}
__attribute__((optimize("omit-frame-pointer"))) int attr_omit(int x)
{
    return ext(x) + 3;
}
#pragma GCC push_options
#pragma GCC optimize("O3")
int pragma_o3(int x)
{
    return ext(x) + 4;
}
#pragma GCC pop_options
