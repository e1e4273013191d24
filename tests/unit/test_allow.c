#include "check/allow.h"
#include "unit.h"

static bool covers(const char *pattern, const char *path, const Function *function)
{
    AUTO_STRLIST patterns = {0};
    strlist_add(&patterns, pattern);
    AllowList *list = allow_list_new(&patterns);
    bool covered = allow_covers(list, path, function);
    allow_list_free(list);
    return covered;
}

static bool covers_file(const char *pattern, const char *path)
{
    return covers(pattern, path, &(Function){.name = "f"});
}

static bool covers_name(const char *pattern, const char *name)
{
    return covers(pattern, "m.so", &(Function){.name = name, .address = 0x1140});
}

TEST(a_glob_without_a_slash_matches_the_base_name)
{
    assert_true(covers_file("libm.so*:*", "/usr/lib/libm.so.6"));
    assert_true(covers_file("m.so:f", "a.whl!m.so"));
    assert_false(covers_file("m.so:f", "/lib/libm.so"));
    assert_false(covers_file("lib*:f", "/usr/lib/m.so"));
    assert_false(covers_file("lib*:f", "libx_1.0.tar!tool"));
}

TEST(a_glob_with_a_slash_matches_the_path_or_a_tail_of_it)
{
    assert_true(covers_file("/usr/*:f", "/usr/lib/m.so"));
    assert_true(covers_file("numpy/*:f", "/venv/numpy/core/m.so"));
    assert_true(covers_file("numpy/core/m.so:f", "a.whl!numpy/core/m.so"));
    assert_false(covers_file("py/*:f", "/venv/numpy/core/m.so"));
    assert_false(covers_file("/lib/*:f", "/usr/lib/m.so"));
}

TEST(a_static_library_stands_for_its_objects)
{
    assert_true(covers_file("libx.a:f", "/lib/libx.a!x.o"));
    assert_true(covers_file("libx*:f", "a.tar!libx.a!x.o"));
    assert_true(covers_file("libx.a!*.o:f", "/lib/libx.a!x.o"));
    assert_false(covers_file("liby.a:f", "/lib/libx.a!x.o"));
}

TEST(a_function_has_a_stored_name_a_demangled_name_or_an_address)
{
    assert_true(covers_name("m.so:_ZN1n1fEi", "_ZN1n1fEi"));
    assert_true(covers_name("m.so:n::*", "_ZN1n1fEi"));
    assert_true(covers_name("m.so:f[abi:cxx11]()", "_Z1fB5cxx11v"));
    assert_true(covers_name("m.so:0x1140", NULL));
    assert_false(covers_name("m.so:0x1140", "named"));
    assert_false(covers_name("m.so:0x114", NULL));
}

TEST(only_a_star_covers_code_outside_any_function)
{
    assert_true(covers("m.so:*", "m.so", NULL));
    assert_false(covers("m.so:0x*", "m.so", NULL));
}

TEST(escapes_are_literal)
{
    assert_true(covers_file("a\\x3ab:f", "a:b"));
    assert_true(covers_file("a\\x3a*:f", "a:b"));
    assert_false(covers_name("m.so:\\*", "f"));
    assert_false(covers_name("m.so:\\x2a*", "f"));
    assert_true(covers_name("m.so:\\\\x2a", "\\x2a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_glob_without_a_slash_matches_the_base_name),
        cmocka_unit_test(a_glob_with_a_slash_matches_the_path_or_a_tail_of_it),
        cmocka_unit_test(a_static_library_stands_for_its_objects),
        cmocka_unit_test(a_function_has_a_stored_name_a_demangled_name_or_an_address),
        cmocka_unit_test(only_a_star_covers_code_outside_any_function),
        cmocka_unit_test(escapes_are_literal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
