#include "unit.h"

#include "base/shell.h"
#include "policy/cargo_config.h"
#include "policy/rustc_line.h"
#include "run/setuptools.h"
#include "run/summary.h"

#include <string.h>

static void assert_text(const char *actual, const char *expected)
{
    assert_string_equal(actual ? actual : "(none)", expected ? expected : "(none)");
}

TEST(rustc_lines_give_their_source)
{
    static const char *const CASES[][2] = {
        {"a.rs", "a.rs"},
        {"+nightly --edition 2021 -L dependency=x --extern b=libb.rlib src/lib.rs --cfg x -Dwarnings", "src/lib.rs"},
        {"--crate-type=lib -- -odd.rs", "-odd.rs"},
        {"- --crate-name probe", "-"},
        {"a.rs --print native-static-libs", "a.rs"},
        {"- --crate-name ___ --print=file-names", NULL},
        {"a.rs --version", NULL},
        {"a.rs -L", NULL},
        {"+stable", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_STRLIST words = {0};
        shell_split(CASES[i][0], &words);
        assert_text(rustc_line_parse(&words).source, CASES[i][1]);
    }
}

TEST(rustc_options_are_read_in_every_spelling)
{
    AUTO_STRLIST check = {0}, build = {0}, version = {0};
    shell_split("a.rs --emit=dep-info,metadata --codegen force_frame_pointers=off --target bpfel-unknown-none", &check);
    RustcLine line = rustc_line_parse(&check);
    assert_true(line.emits_no_code && line.asks_to_omit && !line.asks_version);
    assert_non_null(rustc_target_exemption(line.target));

    shell_split("a.rs --emit dep-info,link -Cforce-frame-pointers=yes -oout --target=aarch64-unknown-linux-gnu",
                &build);
    line = rustc_line_parse(&build);
    assert_false(line.emits_no_code || line.asks_to_omit);
    assert_string_equal(line.output, "out");
    assert_null(rustc_target_exemption(line.target));

    shell_split("--verbose --version", &version);
    assert_true(rustc_line_parse(&version).asks_version);
}

TEST(cargo_configs_give_their_wrapper)
{
    static const char *const CASES[][2] = {
        {"[build]\nrustc-wrapper = \"sccache\"", "sccache"},
        {"[env]\r\nA = \"b\"\r\n [ build ] # why\r\n'rustc-wrapper'='/a b/#w' # so\r\n", "/a b/#w"},
        {"build . rustc-wrapper = \"a\\\"b\"\n", "a\"b"},
        {"build = { rustflags = [\"-C\", \"a=b,c\"], rustc-wrapper = \"w\" }\n", "w"},
        {"[build]\nrustflags = [\n  \"-C\",\n  \"a=b\",\n]\nrustc-wrapper = \"\"\n", ""},
        {"[build]\n# rustc-wrapper = \"w\"\nrustc-workspace-wrapper = \"w\"\n", NULL},
        {"[build]\n[env]\nrustc-wrapper = \"w\"\n", NULL},
        {"[build", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_STRLIST arguments = {0};
        STRLIST_ADD(&arguments, "--config=build.rustc-wrapper='earlier'", "--config", (char *)CASES[i][0]);
        AUTO_FREE char *wrapper = cargo_config_wrapper("/nonexistent", &arguments);
        assert_text(wrapper, CASES[i][1] ?: "earlier");
    }
}

TEST(setuptools_keys_go_into_the_users_sections)
{
    AUTO_FREE char *once =
        setuptools_forcing_config("[build]\nForce: 0\nparallel = 2\n[build_ext]\nforce = 1", "build", "s");
    assert_string_equal(once, "[build]\nparallel = 2\nforce = 1\n[build_ext]\nforce = 1\n"
                              "[build_clib]\nbuild_temp = build/temp.fpcc-s\n");
    AUTO_FREE char *twice = setuptools_forcing_config(once, "build", "s");
    assert_string_equal(twice, once);
}

static void add(BuildSummary *summary, const char *fields)
{
    AUTO_FREE char *line = xasprintf("{'cwd': '/w', %s}", fields);
    for (char *quote = line; (quote = strchr(quote, '\''));)
        *quote = '"';
    build_summary_add_line(summary, line, strlen(line));
}

TEST(a_ccache_lookup_counts_only_without_a_compile)
{
    AUTO_BUILD_SUMMARY summary = {0};
    add(&summary, "'outcome': 'added', 'language': 'c', 'sources': ['hit.c'], 'lookup': true");
    add(&summary, "'outcome': 'added', 'language': 'c', 'sources': ['miss.c'], 'lookup': true");
    add(&summary, "'outcome': 'added', 'language': 'c', 'sources': ['miss.c']");
    add(&summary, "'outcome': 'unchanged', 'language': 'c', 'sources': ['skipped.c'], 'lookup': true");
    build_summary_finish(&summary);
    assert_int_equal(summary.compiles, 3);
    assert_int_equal(summary.from_ccache, 2);
    assert_int_equal(build_summary_covered(&summary), 2);
}

TEST(odd_lines_are_counted_and_passed_over)
{
    AUTO_BUILD_SUMMARY summary = {0};
    build_summary_add_line(&summary, "{\"outcome\": \"add", 16);
    build_summary_add_line(&summary, "[]", 2);
    add(&summary, "'outcome': 'unheard of'");
    add(&summary, "'outcome': 'added', 'language': 'c', 'sources': [1, 'a.c'], 'argv': 2");
    assert_int_equal(summary.unreadable_lines, 3);
    assert_int_equal(summary.compiles, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rustc_lines_give_their_source),
        cmocka_unit_test(rustc_options_are_read_in_every_spelling),
        cmocka_unit_test(cargo_configs_give_their_wrapper),
        cmocka_unit_test(setuptools_keys_go_into_the_users_sections),
        cmocka_unit_test(a_ccache_lookup_counts_only_without_a_compile),
        cmocka_unit_test(odd_lines_are_counted_and_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
