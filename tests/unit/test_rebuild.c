#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "package/commands.h"
#include "package/owners.h"
#include "package/remedy.h"
#include "unit.h"

static Package installed(char *name, char *version)
{
    return (Package){.kind = PACKAGE_DISTRIBUTION, .name = name, .version = version, .python = "/v/bin/python"};
}

static void assert_location(const char *json, OriginKind kind, const char *location)
{
    Origin origin = origin_parse(json);
    AUTO_FREE char *found = origin.location;
    assert_int_equal(origin.kind, kind);
    assert_string_equal(found, location);
}

static void assert_recipe(const Package *package, const char *expected)
{
    AUTO_FREE char *command = command_line_for_package(package, NULL);
    assert_non_null(command);
    assert_string_equal(command, expected);
}

TEST(one_command_rebuilds_several_and_sees_a_target_directory)
{
    Package a = installed("a", "1!2.0"), b = installed("b", "3");
    assert_recipe(&a, "fpcc rebuild --yes --python /v/bin/python a");
    b.python_path = "/my lib";
    AUTO_STRLIST argv = command_for_distributions((const Package *[]){&a, &b}, 2);
    AUTO_FREE char *words = strlist_join(&argv, "|");
    assert_string_equal(words, "env|PYTHONPATH=/my lib|fpcc|rebuild|--yes|--python|/v/bin/python|a|b");
}

TEST(what_another_manages_or_may_be_a_strangers_has_advice_but_no_recipe)
{
    Package packages[7];
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        packages[i] = installed("a", "1");
    packages[0].manager = MANAGER_SYSTEM;
    packages[1].manager = MANAGER_CONDA;
    packages[2].kind = PACKAGE_WHEEL;
    packages[3].origin.kind = ORIGIN_WHEEL;
    packages[4].origin_is_damaged = true;
    packages[5].sources_are_gone = true;
    packages[6].python = NULL;
    for (size_t i = 0; i < COUNT_OF(packages); i++) {
        AUTO_REMEDY remedy = remedy_for(&packages[i], NULL, CAUSE_FLAGS);
        assert_null(remedy.command);
        assert_true(text_ends_with(remedy.advice, "."));
    }
}

TEST(every_kind_and_cause_has_advice)
{
    for (PackageKind kind = 0; kind < PACKAGE_KIND_COUNT; kind++)
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            assert_non_null(remedy_for(&(Package){.kind = kind}, NULL, cause).advice);
    for (Prebuilt library = 0; library < PREBUILT_COUNT; library++) {
        const char *name = prebuilt_name(library);
        assert_non_null(strstr(remedy_for_prebuilt(library).advice, name ? name : "static library"));
    }
}

TEST(every_obstacle_has_a_word_of_its_own)
{
    AUTO_STRLIST words = {0};
    for (Obstacle obstacle = OBSTACLE_NONE + 1; obstacle < OBSTACLE_COUNT; obstacle++)
        assert_true(strlist_add_unique(&words, obstacle_name(obstacle)));
}

TEST(an_unnamed_static_library_may_be_the_distributions_own)
{
    Package a = installed("a", "1");
    AUTO_REMEDY own = remedy_for(&a, NULL, CAUSE_PREBUILT);
    assert_string_equal(own.command, "fpcc rebuild --yes --python /v/bin/python a");
    AUTO_REMEDY bundled = remedy_for(&a, "/v/a.libs/libmix-0a1b2c3d.so.1", CAUSE_PREBUILT);
    assert_string_equal(bundled.command, "fpcc rebuild --yes --python /v/bin/python libmix");
}

TEST(an_interpreter_is_rebuilt_only_into_the_overlay)
{
    Package python = {.kind = PACKAGE_INTERPRETER, .name = "python", .python = "/v/bin/python"};
    assert_null(command_line_for_package(&python, NULL));
    python.fits_overlay = true;
    assert_recipe(&python, "fpcc rebuild --yes --system --python /v/bin/python python");
}

TEST(another_python_is_optimised)
{
    Interpreter python = {.version = "3.13.1+", .free_threaded = true};
    AUTO_STRLIST built = command_for_another_python(&python);
    AUTO_FREE char *words = strlist_join(&built, "|");
    assert_string_equal(words,
                        "env|PYTHON_CONFIGURE_OPTS=--enable-optimizations --with-lto|fpcc|run|pyenv|install|3.13.1t");
}

TEST(metadata_that_an_installer_would_misread_gives_no_command)
{
    Package packages[] = {installed("-e", "1"), installed("a @ x", "1"), installed("a", ""), installed("a", "1")};
    packages[3].origin = (Origin){ORIGIN_ARCHIVE, false, "--index-url=x"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        assert_null(command_line_for_package(&packages[i], NULL));
}

TEST(direct_urls_become_what_an_installer_takes)
{
    assert_location("{\"dir_info\": {}, \"url\": \"file:\\/\\/\\/a%20b/\\u00e9\"}", ORIGIN_DIRECTORY, "/a b/é");
    assert_location("{\"url\":\"https://x/r.git\",\"subdirectory\":\"py\","
                    "\"vcs_info\":{\"requested_revision\":\"url\",\"vcs\":\"git\",\"commit_id\":\"ab\"}}",
                    ORIGIN_VCS, "git+https://x/r.git@ab#subdirectory=py");
    assert_location("{\"archive_info\": {}, \"url\": \"https://x/a-1.tar.gz\"}", ORIGIN_ARCHIVE,
                    "https://x/a-1.tar.gz");
    assert_int_equal(origin_parse("{\"url").kind, ORIGIN_INDEX);
}

static const char *own_libc(void)
{
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc));
    return libc.dli_fname;
}

TEST(a_system_file_has_its_debian_package_and_source)
{
    AUTO(owners_free) Owners owners = {0};
    struct stat status;
    assert_int_equal(stat(own_libc(), &status), 0);
    const Package *libc = owners_identify(&owners, own_libc(), status.st_ino);
    assert_string_equal(libc->name, "libc6");
    assert_string_equal(libc->system.source, "glibc");
    assert_memory_equal(libc->system.source_version, "2.", 2);
    assert_recipe(libc, "fpcc rebuild --yes --system libc6");
    assert_null(command_line_for_package(owners_identify(&owners, "/usr/lib/libno-such.so", 0), NULL));
    assert_null(owners_identify(&owners, own_libc(), status.st_ino + 1)->name); /* another file of that name */
    assert_null(owners_identify(&owners, "/usr/lib/libno-such.so", 0)->name);
}

TEST(the_systems_python_is_known_without_starting_it)
{
    AUTO(owners_free) Owners owners = {0};
    const Package *python = owners_identify(&owners, "/usr/bin/python3", 0);
    assert_int_equal(python->kind, PACKAGE_INTERPRETER);
    assert_int_equal(python->manager, MANAGER_SYSTEM);
    assert_memory_equal(python->system.source, "python3.", strlen("python3."));
    assert_recipe(python, "fpcc rebuild --yes --system --python /usr/bin/python3 python");
}

TEST(a_copy_in_the_overlay_is_its_originals_and_is_not_rebuilt_again)
{
    AUTO(owners_free) Owners owners = {0};
    AUTO_FREE char *copy = xasprintf("/data/fpcc/overlay/entries/glibc-1/files%s", own_libc());
    const Package *libc = owners_identify(&owners, copy, 1);
    assert_string_equal(libc->name, "libc6");
    assert_ptr_equal(remedy_for_blame(libc, copy, false, CAUSE_FLAGS).advice, advice_for_obstacle(OBSTACLE_REBUILT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_command_rebuilds_several_and_sees_a_target_directory),
        cmocka_unit_test(what_another_manages_or_may_be_a_strangers_has_advice_but_no_recipe),
        cmocka_unit_test(every_kind_and_cause_has_advice),
        cmocka_unit_test(every_obstacle_has_a_word_of_its_own),
        cmocka_unit_test(an_unnamed_static_library_may_be_the_distributions_own),
        cmocka_unit_test(an_interpreter_is_rebuilt_only_into_the_overlay),
        cmocka_unit_test(another_python_is_optimised),
        cmocka_unit_test(metadata_that_an_installer_would_misread_gives_no_command),
        cmocka_unit_test(direct_urls_become_what_an_installer_takes),
        cmocka_unit_test(a_system_file_has_its_debian_package_and_source),
        cmocka_unit_test(the_systems_python_is_known_without_starting_it),
        cmocka_unit_test(a_copy_in_the_overlay_is_its_originals_and_is_not_rebuilt_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
