/* One non-leaf function: has a frame exactly when the flag took effect. */
extern int ext(int);
int caller(int x)
{
    return ext(x) + 1;
}
