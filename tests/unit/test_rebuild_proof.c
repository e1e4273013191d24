#include <stdlib.h>
#include <unistd.h>

#include "base/lock.h"
#include "rebuild/build_environment.h"
#include "rebuild/proof/symptom.h"
#include "unit.h"

/* The list ends with a run of no CPU time. */
static WorkloadRuns runs_of(const WorkloadRun *list)
{
    WorkloadRuns runs = {0};
    for (; list->cpu_seconds > 0; list++)
        workload_runs_add(&runs, *list);
    return runs;
}
#define RUNS(...) runs_of((WorkloadRun[]){__VA_ARGS__, {0}})
#define TOOK(seconds) ((WorkloadRun){.cpu_seconds = (seconds)})
#define PRINTED(hash) ((WorkloadRun){.cpu_seconds = 1, .output = (hash)})
#define ENDED(how) ((WorkloadRun){.ending = (how), .cpu_seconds = 1})

static void assert_symptom(WorkloadRuns original, WorkloadRuns rebuilt, Symptom expected, bool is_certain)
{
    assert_int_equal(symptom_of(&original, &rebuilt, false), expected);
    assert_int_equal(expected && symptom_is_certain(expected, &original, &rebuilt), is_certain);
}

TEST(speed_counts_only_past_the_limit_and_past_the_originals_own_spread)
{
    assert_symptom(RUNS(TOOK(1)), RUNS(TOOK(1.14)), SYMPTOM_NONE, false);
    assert_symptom(RUNS(TOOK(1)), RUNS(TOOK(10)), SYMPTOM_SLOWER, false);
    assert_symptom(RUNS(TOOK(1), TOOK(1.1)), RUNS(TOOK(10)), SYMPTOM_SLOWER, true);
    assert_symptom(RUNS(TOOK(1), TOOK(1.4)), RUNS(TOOK(1.3)), SYMPTOM_NONE, false);
    assert_symptom(RUNS(TOOK(1), TOOK(1)), RUNS(TOOK(1.3), TOOK(1.1)), SYMPTOM_NONE, false);
    assert_symptom(RUNS(TOOK(1), TOOK(1)), RUNS(TOOK(1.2), TOOK(1.2)), SYMPTOM_SLOWER, false);
    assert_symptom(RUNS(TOOK(1), TOOK(1), TOOK(1), TOOK(1)), RUNS(TOOK(1.2), TOOK(1.2), TOOK(1.2), TOOK(1.2)),
                   SYMPTOM_SLOWER, true);
}

TEST(output_counts_only_if_the_original_repeats_it)
{
    assert_symptom(RUNS(PRINTED(1)), RUNS(PRINTED(2)), SYMPTOM_OTHER_OUTPUT, false);
    assert_symptom(RUNS(PRINTED(1), PRINTED(3)), RUNS(PRINTED(2)), SYMPTOM_NONE, false);
    assert_symptom(RUNS(PRINTED(1), PRINTED(1), PRINTED(1)), RUNS(PRINTED(2), PRINTED(2)), SYMPTOM_OTHER_OUTPUT, true);
}

TEST(another_ending_counts_even_if_the_rebuild_is_accepted)
{
    assert_symptom(RUNS(ENDED(RUN_CUT_OFF)), RUNS(ENDED(RUN_CUT_OFF)), SYMPTOM_NONE, false);
    assert_symptom(RUNS(ENDED(RUN_CUT_OFF), ENDED(RUN_CUT_OFF)), RUNS(ENDED(RUN_PASSED)), SYMPTOM_ENDS_EARLY, true);
    assert_symptom(RUNS(TOOK(1), TOOK(1)), RUNS(TOOK(0.1)), SYMPTOM_ENDS_EARLY, true);
    WorkloadRuns original = RUNS(TOOK(1)), hung = RUNS(ENDED(RUN_CUT_OFF)), failed = RUNS(ENDED(RUN_FAILED)),
                 slow = RUNS(TOOK(9));
    assert_int_equal(symptom_of(&original, &hung, true), SYMPTOM_HANGS);
    assert_int_equal(symptom_of(&original, &failed, true), SYMPTOM_FAILS);
    assert_int_equal(symptom_of(&original, &slow, true), SYMPTOM_NONE);
}

TEST(a_build_keeps_search_paths_caches_and_credentials_and_no_flag)
{
    AUTO_ENVIRONMENT environment = environment_make(
        (char *[]){"CFLAGS=-O0 -I/a -I '/b c' -march=native -isystem /d", "LDFLAGS=-L/e -s", "CPATH=/f",
                   "CC=ccache gcc -O0", "CXX=/my tools/g++", "MAKEFLAGS=-j8 OPT=-O0", "CMAKE_BUILD_TYPE=Debug",
                   "CARGO_PROFILE_RELEASE_OPT_LEVEL=0", "RUSTFLAGS=-Ctarget-cpu=native", "CCACHE_DIR=/g",
                   "https_proxy=h", "MY_TOKEN=i", NULL},
        NULL);
    build_environment_clean(&environment);
    strlist_sort(&environment.variables);
    AUTO_FREE char *left = strlist_join(&environment.variables, ";");
    assert_string_equal(left, "CC=ccache gcc;CCACHE_DIR=/g;CPATH=/a:/b c:/f;CPLUS_INCLUDE_PATH=/d;CXX=/my tools/g++;"
                              "C_INCLUDE_PATH=/d;LIBRARY_PATH=/e;MAKEFLAGS=-j8;MY_TOKEN=i;https_proxy=h");
}

TEST(a_lock_is_held_once_and_a_failure_is_told_from_a_wait)
{
    char directory[] = "/tmp/fpcc-lock-XXXXXX";
    assert_non_null(mkdtemp(directory));
    Error error;
    AUTO_LOCK first = {0};
    AUTO_LOCK second = {0};
    assert_true(lock_take(&first, directory, LOCK_IF_FREE, &error));
    assert_false(lock_take(&second, directory, LOCK_IF_FREE, &error));
    assert_true(lock_was_busy(&error));
    lock_release(&first);
    assert_true(lock_take(&second, directory, LOCK_WAITING, &error));
    rmdir(directory);
    assert_false(lock_take(&first, directory, LOCK_IF_FREE, &error));
    assert_false(lock_was_busy(&error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(speed_counts_only_past_the_limit_and_past_the_originals_own_spread),
        cmocka_unit_test(output_counts_only_if_the_original_repeats_it),
        cmocka_unit_test(another_ending_counts_even_if_the_rebuild_is_accepted),
        cmocka_unit_test(a_build_keeps_search_paths_caches_and_credentials_and_no_flag),
        cmocka_unit_test(a_lock_is_held_once_and_a_failure_is_told_from_a_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
