#include "rebuild/sources/debian/archives.h"
#include "rebuild/sources/debian/rules.h"
#include "unit.h"

TEST(one_line_entries_become_source_entries_once)
{
    AUTO(apt_archives_free) AptArchives archives = {0};
    apt_archives_parse(&archives,
                       "# deb file:/off stable main\n"
                       "\tdeb\tfile:/a stable main contrib # why\r\n"
                       "deb-src file:/a stable main contrib\n"
                       "deb [ arch=amd64 signed-by=/k.gpg ] file:/b ./\n"
                       "deb [never closed file:/c stable\n"
                       "deb file:/no-suite\n"
                       "debian file:/d stable main",
                       false);
    assert_int_equal(archives.count, 2);
    assert_string_equal(archives.items[0].entry, "deb-src file:/a stable main contrib\n");
    assert_string_equal(archives.items[0].label, "stable");
    assert_string_equal(archives.items[1].entry, "deb-src [ arch=amd64 signed-by=/k.gpg ] file:/b ./\n");
    assert_string_equal(archives.items[1].label, "./");
}

TEST(a_stanza_gives_each_suite_of_each_uri_with_its_key)
{
    AUTO(apt_archives_free) AptArchives archives = {0};
    apt_archives_parse(&archives,
                       "Types: deb\r\nURIs: file:/off\r\nSuites: stable\r\nenabled: No\r\n\r\n"
                       "Types: deb deb-src\n# a comment\nuris: file:/a\n file:/b\nSUITES: one two\nComponents: main\n"
                       "Signed-By:\n -----BEGIN-----\n .\n Suites: not a field\n -----END-----",
                       true);
    assert_int_equal(archives.count, 4);
    assert_string_equal(archives.items[0].label, "one");
    assert_string_equal(archives.items[3].entry,
                        "Types: deb-src\nURIs: file:/b\nSuites: two\nComponents: main\n"
                        "Signed-By:\n -----BEGIN-----\n .\n Suites: not a field\n -----END-----\n");
}

TEST(unmet_dependencies_get_their_commas_back)
{
    AUTO_STRLIST items = debian_separate_dependencies("a:native b (>= 1:2~) | c (<< 3) d | e f (= 13)");
    AUTO_FREE char *list = strlist_join(&items, ", ");
    assert_string_equal(list, "a:native, b (>= 1:2~) | c (<< 3), d | e, f (= 13)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_line_entries_become_source_entries_once),
        cmocka_unit_test(a_stanza_gives_each_suite_of_each_uri_with_its_key),
        cmocka_unit_test(unmet_dependencies_get_their_commas_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
