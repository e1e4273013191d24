// Exception handlers are reached by no jump. Every function named calls_* makes a call.
struct Guard {
    ~Guard();
};
int ext(int);

extern "C" int calls_with_cleanup(int x)
{
    Guard guard;
    return ext(x) + 1;
}

extern "C" int calls_and_catches(int x)
{
    try {
        return ext(x) + ext(x + 1);
    } catch (int code) {
        return ext(code);
    }
}
