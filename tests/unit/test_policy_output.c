#include "unit.h"

#include "policy/asm_text.h"
#include "policy/clobber.h"
#include "policy/diagnostics.h"
#include "policy/rustc_asm.h"

#define X86 "bp rbp ebp bpl"

static ByteSpan bytes_of(const char *text)
{
    return (ByteSpan){(const uint8_t *)text, strlen(text)};
}

static bool blamed(const char *text)
{
    AUTO_FREE char *blame = diagnostics_blame(text, false);
    return blame != NULL;
}

TEST(messages_about_assembly_or_registers_count_in_any_language)
{
    assert_true(blamed("a.c:4:5: Fehler: »asm«-Operand hat unmögliche Nebenbedingungen"));
    assert_true(blamed("a.c:4:5: ошибка: не найден регистр для выталкивания в память"));
    assert_true(blamed("a.c:4:5: 错误：在类中找不到可溢出的寄存器"));
    assert_true(blamed("a.c:1:1: error: frame pointer required, but reserved"));
    assert_true(blamed("<inline asm>:1:2: error: invalid instruction"));
}

TEST(names_quoted_source_and_warnings_do_not)
{
    assert_false(blamed("asm/register.c:1:1: error: 'register_x' undeclared\n    1 | asm(\"\"); register_x;"));
    assert_false(blamed("a.c:1:1: warning: 'register' is deprecated\na.c:2:1: error: no plasma"));
    assert_false(blamed("a.c:1:1: fatal error: asm/types.h: No such file or directory"));
    assert_false(blamed("gcc: fatal error: Killed signal terminated program cc1"));
}

TEST(the_blamed_message_loses_its_colours_and_names_its_file)
{
    AUTO_FREE char *blame =
        diagnostics_blame("x\n\033[01m\033[Kd:1/a.c:7:1:\033[m error: in \033[01m\033[Kasm\033[m\r\n", false);
    assert_string_equal(blame, "d:1/a.c:7:1: error: in asm");
    AUTO_FREE char *file = diagnostics_blamed_source(blame);
    assert_string_equal(file, "d:1/a.c");
}

TEST(wrapped_and_structured_messages_are_read_whole)
{
    AUTO_FREE char *wrapped =
        diagnostics_blame("a.c:1:1: error: bp \n   cannot be used in \n   'asm' here\n  1 | x\n", false);
    assert_string_equal(wrapped, "a.c:1:1: error: bp cannot be used in 'asm' here");
    AUTO_FREE char *sarif = diagnostics_blame("{\"message\": {\n \"text\": \"in \\u2018asm\\u2019\"}}", false);
    assert_string_equal(sarif, "in 'asm'");
    assert_false(blamed("a.c:1:1: error: no x\n    asm(x);\n        ^\n"));
}

TEST(only_a_plain_error_explains_a_failure)
{
    assert_true(diagnostics_explain_failure("a.c:1:1: warning: x\na.c:2:1: fatal error: y"));
    assert_true(diagnostics_explain_failure("collect2: error: ld returned 1 exit status"));
    assert_false(diagnostics_explain_failure(""));
    assert_false(diagnostics_explain_failure("[{\"kind\": \"error\", \"message\": \"x\"}]"));
    assert_false(diagnostics_explain_failure("a.c:1:1: Fehler: x"));
    assert_false(diagnostics_explain_failure("fatal error: error in backend: x"));
}

TEST(a_clobber_is_harmless_only_as_one_plain_name)
{
    static const struct {
        const char *text;
        bool may_take;
    } cases[] = {
        {"asm volatile(TEXT \"):\" : \"=r\"(a ? b : c) : /* : */ \"r\"(')') : \"x1\", \"memory\");", false},
        {"extern int f(void) __asm__(NAME(f)); #include <asm/types.h>\nplasma(::: X);", false},
        {"// a register\n asm(\"\" : \"=r\"(a));", false},
        {"register long x0 asm(\"x0\");", false},
        {"register long x __asm__(NAME);", true},
        {"__asm__ __volatile__ \\\n(\"\" ::: \"x\" #n);", true},
        {"asm(\"\" ::: \"x2\" \"9\");", true},
        {"asm(\"\" ::: \"\\170\\62\\71\");", true},
        {"asm(\"\" ::: \"r29\");", true},
        {"asm(\"\" ::: \"0x1d\");", true},
        {"asm(R\"(\n)\n)\" ::: \"x1\");", true},
        {"asm(\"\" :", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(asm_text_may_take_frame_register(bytes_of(cases[i].text), target_for_triple("aarch64"), 0),
                         cases[i].may_take);
}

TEST(a_crowd_of_operands_may_need_the_register)
{
    static const struct {
        const char *text;
        bool may_take;
    } cases[] = {
        {"asm(TEXT : [out] \"=r\"(a) : \"r\"(f(b, c)) : \"x1\", \"memory\", \"cc\");", false},
        {"asm(\"\" : \"=r\"(a) : \"r\"(b), \"m\"(c));", true},
        {"asm(\"\" : : \"r\"(a) : \"x1\", \"x2\", \"x3\", \"x4\");", true},
        {"asm(\"\" : OUTPUTS);", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(asm_text_may_take_frame_register(bytes_of(cases[i].text), target_for_triple("aarch64"), 6),
                         cases[i].may_take);
        assert_false(asm_text_may_take_frame_register(bytes_of(cases[i].text), target_for_triple("aarch64"), 0));
    }
}

TEST(rusts_assembly_is_wide_by_its_target)
{
    ByteSpan call = bytes_of("asm!(\"\", in(reg) a, in(reg) b, inout(reg) c, out(\"ecx\") _, lateout(\"edx\") _);");
    assert_true(rust_text_has_wide_asm(call, "i686-unknown-linux-gnu"));
    assert_false(rust_text_has_wide_asm(call, "x86_64"));
    assert_true(rust_text_has_wide_asm(bytes_of("asm!(\"\", $(in(reg) $x),*)"), "x86_64"));
}

TEST(the_rough_search_finds_a_register_at_any_offset)
{
    for (int padding = 0; padding < 40; padding++) {
        AUTO_FREE char *text = xasprintf("%*s\"bp\"%*s", padding, "", 40 - padding, "");
        assert_true(text_may_name_register(bytes_of(text), X86));
    }
    assert_true(text_may_name_register(bytes_of("CLOBBER(ebp)"), X86));
    assert_true(text_may_name_register(bytes_of("#define R rbp"), X86));
    assert_false(text_may_name_register(bytes_of("long rbp; char *bp = webp(subpart, my_rbp);"), X86));
}

TEST(only_constraints_count_in_ir)
{
    assert_true(ir_takes_register("call void asm sideeffect \"nop\", \"~{memory},~{rbp}\"()", X86));
    assert_true(ir_takes_register("%1 = call i64 asm \"nop\", \"={ebp}\"()", X86));
    assert_false(ir_takes_register("call void asm \"push {rbp}\", \"~{rbx}\"()\n@s = c\"{rbp}\"", X86));
    assert_false(ir_takes_register("module asm \"{rbp}\"\n", X86));
}

TEST(dependency_files_give_their_prerequisites)
{
    AUTO_STRLIST files = {0};
    dependencies_from_make(bytes_of("a.o b\\ c.o: a.c \\\n  my\\ dir/$$x\\#.h\n\nmy\\ dir/$$x\\#.h:\n"), &files);
    dependencies_from_graph(bytes_of("header_0 [ shape=\"box\", label=\"q\\\"r.h\"];\n"), &files);
    AUTO_FREE char *joined = strlist_join(&files, "|");
    assert_string_equal(joined, "a.c|my dir/$x#.h|q\"r.h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_about_assembly_or_registers_count_in_any_language),
        cmocka_unit_test(names_quoted_source_and_warnings_do_not),
        cmocka_unit_test(the_blamed_message_loses_its_colours_and_names_its_file),
        cmocka_unit_test(wrapped_and_structured_messages_are_read_whole),
        cmocka_unit_test(only_a_plain_error_explains_a_failure),
        cmocka_unit_test(a_clobber_is_harmless_only_as_one_plain_name),
        cmocka_unit_test(a_crowd_of_operands_may_need_the_register),
        cmocka_unit_test(rusts_assembly_is_wide_by_its_target),
        cmocka_unit_test(the_rough_search_finds_a_register_at_any_offset),
        cmocka_unit_test(only_constraints_count_in_ir),
        cmocka_unit_test(dependency_files_give_their_prerequisites),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
