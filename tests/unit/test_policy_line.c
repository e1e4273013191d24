#include "unit.h"

#include <string.h>

#include "base/shell.h"
#include "policy/command_line.h"
#include "policy/response.h"
#include "policy/target.h"

static CommandLine parsed(const char *text)
{
    AUTO_STRLIST words = {0};
    shell_split(text, &words);
    return command_line_parse(&words, NULL);
}

static void expect_words(const StrList *words, const char *expected)
{
    AUTO_FREE char *joined = strlist_join(words, "|");
    assert_string_equal(joined, expected);
}

TEST(compilers_are_known_by_name_with_any_target_and_version)
{
    static const struct {
        const char *name;
        Language language;
    } cases[] = {
        {"cc", LANGUAGE_C},
        {"c99", LANGUAGE_C},
        {"gcc12", LANGUAGE_C},
        {"clang-19.1", LANGUAGE_C},
        {"x86_64-conda-linux-gnu-cc", LANGUAGE_C},
        {"aarch64-linux-gnu-g++-12", LANGUAGE_CXX},
        {"x86_64-w64-mingw32-g++-posix", LANGUAGE_CXX},
        {"flang-new-19", LANGUAGE_FORTRAN},
        {"f95", LANGUAGE_FORTRAN},
        {"gcc-ar-12", LANGUAGE_NONE},
        {"clang-format", LANGUAGE_NONE},
        {"c++filt", LANGUAGE_NONE},
        {"distcc", LANGUAGE_NONE},
        {"fpcc", LANGUAGE_NONE},
        {"a.cc", LANGUAGE_NONE},
        {"-cc", LANGUAGE_NONE},
        {"", LANGUAGE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(compiler_name_language(cases[i].name), cases[i].language);
}

TEST(a_sibling_keeps_directory_target_and_version)
{
    AUTO_FREE char *cxx = compiler_sibling("/opt/gcc/arm-none-eabi-gcc-13.2", LANGUAGE_CXX);
    assert_string_equal(cxx, "/opt/gcc/arm-none-eabi-g++-13.2");
    assert_null(compiler_sibling("tcc", LANGUAGE_CXX));
}

TEST(response_files_split_as_gcc_splits_them)
{
    static const char text[] = "\xef\xbb\xbf-a\r\n'b c'\"d\" e\\ f '' 'g\\'h' \"open";
    AUTO_STRLIST words = {0};
    response_split(text, strlen(text), &words);
    expect_words(&words, "-a|b cd|e f||g'h|open");
}

TEST(the_earliest_stop_is_the_stage)
{
    static const struct {
        const char *line;
        Stage stage;
        size_t sources;
    } cases[] = {
        {"a.c b.cpp c.o -lm", STAGE_LINK, 2},
        {"-c -S a.c", STAGE_ASSEMBLY, 1},
        {"-c -MM a.c", STAGE_PREPROCESS, 1},
        {"-c -MMD -MT b.c a.c a.s", STAGE_OBJECT, 1},
        {"-Xlinker -E -Xassembler -c -o a.c a.o", STAGE_LINK, 0},
        {"-xc++ - -x none a.o", STAGE_LINK, 1},
        {"-c a.c --version", STAGE_QUERY, 1},
        {"-c a.c -o", STAGE_QUERY, 1},
        {"-c -- -E.c", STAGE_OBJECT, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_COMMAND_LINE line = parsed(cases[i].line);
        assert_int_equal(line.stage, cases[i].stage);
        assert_int_equal(line.source_count, cases[i].sources);
    }
}

TEST(values_are_read_joined_or_apart)
{
    AUTO_COMMAND_LINE line = parsed("-Ia -I b -isystemc -target arm -mcpu=x --output=out -Wp,-MD,deps -c a.c");
    expect_words(&line.include_directories, "a|b|c");
    expect_words(&line.target_options, "-target|arm");
    expect_words(&line.cpu_options, "-mcpu=x");
    assert_string_equal(line.output, "out");
    assert_string_equal(line.dependency_file, "deps");
}

TEST(one_input_alone_keeps_its_language_and_the_wanted_options)
{
    AUTO_COMMAND_LINE line = parsed("-O2 a.c -o out -Wp,-MD,deps -D X -x c++ -- b.txt");
    AUTO_STRLIST arguments = {0};
    command_line_alone(&line, &line.inputs.items[1], OPTION_OUTPUT | OPTION_SIDE_FILES, &(StrList){0}, &arguments);
    expect_words(&arguments, "-O2|-D|X|-xc++|--|b.txt");
}

TEST(probes_are_known_by_their_files)
{
    AUTO_COMMAND_LINE ordinary = parsed("-c test.c -o test.o");
    AUTO_COMMAND_LINE autoconf = parsed("-shared -v conftest.o");
    assert_false(command_line_is_probe(&ordinary, "/src"));
    assert_true(command_line_is_probe(&ordinary, "/b/CMakeFiles/CMakeScratch/TryCompile-x"));
    assert_true(command_line_is_probe(&autoconf, "/src"));
}

TEST(triples_lead_to_their_rows)
{
    assert_string_equal(target_for_triple("arm64-apple-darwin")->name, "aarch64");
    assert_string_equal(target_for_triple("thumbv7em-none-eabi")->name, "arm32");
    assert_string_equal(target_for_triple("i686-linux-gnu")->name, "x86");
    assert_string_equal(target_for_triple("mips64el-linux-gnuabi64")->name, "other");
    assert_string_equal(target_for_triple("")->name, "other");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compilers_are_known_by_name_with_any_target_and_version),
        cmocka_unit_test(a_sibling_keeps_directory_target_and_version),
        cmocka_unit_test(response_files_split_as_gcc_splits_them),
        cmocka_unit_test(the_earliest_stop_is_the_stage),
        cmocka_unit_test(values_are_read_joined_or_apart),
        cmocka_unit_test(one_input_alone_keeps_its_language_and_the_wanted_options),
        cmocka_unit_test(probes_are_known_by_their_files),
        cmocka_unit_test(triples_lead_to_their_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
