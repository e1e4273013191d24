#include "python/distributions.h"
#include "python/record.h"
#include "rebuild/digest.h"
#include "rebuild/failure.h"
#include "rebuild/sources/distribution/wheel.h"
#include "unit.h"

static void assert_missing(const char *output, const char *missing, const char *package)
{
    AUTO(build_failure_free) BuildFailure failure = build_failure_read(output);
    assert_string_equal(failure.missing ? failure.missing : "", missing);
    AUTO_LACK lack = {0};
    lack_add_missing(&lack, NULL, missing);
    AUTO_FREE char *packages = strlist_join(&lack.packages, " ");
    assert_string_equal(packages, package);
}

TEST(a_missing_prerequisite_is_named)
{
    assert_missing("a.c:1:10: fatal error: Python.h: No such file or directory\r\n", "the header Python.h",
                   "python3-dev");
    assert_missing("a.c:1:10: fatal error: 'yaml.h' file not found", "the header yaml.h", "libyaml-dev");
    assert_missing("/usr/bin/ld: cannot find -lpq: No such file or directory", "the library libpq", "libpq-dev");
    assert_missing("  error: can't find Rust compiler", "the program cargo", "cargo");
    assert_missing("error: command 'g++' failed: No such file or directory", "the program g++", "g++");
    assert_missing("Package 'libffi', required by 'virtual:world', not found", "the library libffi", "libffi-dev");
    assert_missing("sh: 1: swig: not found\nerror: failed", "the program swig", "");
    assert_missing("a.c:3:1: error: expected ';'", "", "");
}

TEST(the_lines_that_matter_are_not_the_installers)
{
    AUTO(build_failure_free)
    BuildFailure failure = build_failure_read("gcc -Werror -c a.c\n  a.c:3:1: error: expected ';'\n"
                                              "  error: subprocess-exited-with-error\nERROR: Failed building wheel");
    assert_int_equal(failure.lines.count, 1);
    assert_string_equal(failure.lines.items[0], "a.c:3:1: error: expected ';'");
}

TEST(a_wheels_name_fits_by_its_tags)
{
    Interpreter python = {.minor = 15, .platform = "linux-x86_64"};
    assert_true(wheel_name_fits("A_b-1.0-cp315-cp315-linux_x86_64.whl", "a.b", "1.0", &python));
    assert_true(wheel_name_fits("a-1.0-2-cp39-abi3-manylinux1_i686.manylinux1_x86_64.whl", "a", "1.0", &python));
    assert_true(wheel_name_fits("a-1.0-py2.py3-none-linux_x86_64.whl", "a", "1.0", &python));
    assert_false(wheel_name_fits("a-1.0-cp316-abi3-linux_x86_64.whl", "a", "1.0", &python));
    assert_false(wheel_name_fits("a-1.0-cp315-cp315-macosx_11_0_x86_64.whl", "a", "1.0", &python));
    assert_false(wheel_name_fits("a-1.0.1-cp315-cp315-linux_x86_64.whl", "a", "1.0", &python));
    assert_false(wheel_name_fits("a-1.0.whl", "a", "1.0", &python));
    python.free_threaded = true;
    assert_false(wheel_name_fits("a-1.0-cp39-abi3-linux_x86_64.whl", "a", "1.0", &python));
    assert_true(wheel_name_fits("a-1.0-cp315-cp315t-linux_x86_64.whl", "a", "1.0", &python));
}

TEST(versions_are_equal_as_indexes_take_them)
{
    static const char *const SAME[][2] = {{"1.00", "1.0"},       {"1.0.0", "1"},          {"v2.1", "2.1"},
                                          {"1.0rc1", "1.0-C.1"}, {"1.0.post1", "1.0-r1"}, {"1.0+Abc.1", "1+abc_1"}};
    static const char *const OTHER[][2] = {{"1.0", "1.0+other"}, {"1.10", "1.1"},    {"1.0.1", "1.1"},
                                           {"1!1.0", "1.1.0"},   {"1.0a1", "1.0.1"}, {"1.0.dev0", "1.0"}};
    for (size_t i = 0; i < COUNT_OF(SAME); i++) {
        assert_true(distribution_versions_equal(SAME[i][0], SAME[i][1]));
        assert_false(distribution_versions_equal(OTHER[i][0], OTHER[i][1]));
    }
}

TEST(a_record_is_csv_with_any_line_ends)
{
    AUTO_RECORD_ROWS rows = record_parse("\r\n\"a,\"\"b\",sha256=x,1\r\n\r\nc/RECORD,,");
    assert_int_equal(rows.count, 2);
    assert_string_equal(rows.items[0].path, "a,\"b");
    assert_string_equal(rows.items[0].size, "1");
    assert_string_equal(rows.items[1].hash, "");
    AUTO_FREE char *digest = digest_of_text("");
    assert_string_equal(digest, "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_prerequisite_is_named),
        cmocka_unit_test(the_lines_that_matter_are_not_the_installers),
        cmocka_unit_test(a_wheels_name_fits_by_its_tags),
        cmocka_unit_test(versions_are_equal_as_indexes_take_them),
        cmocka_unit_test(a_record_is_csv_with_any_line_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
