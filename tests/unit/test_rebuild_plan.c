#include "rebuild/plan/choice.h"
#include "unit.h"

enum { A = 1, B = 2, C = 4, D = 8, CANDIDATE_COUNT = 4, NEVER = 16 };

/* A share of the stacks, and the candidates that it needs. The last has no share. */
typedef struct {
    double percent;
    unsigned needs;
} Share;

static double forecast(void *context, const bool *rebuilt)
{
    unsigned done = 0;
    for (unsigned i = 0; i < CANDIDATE_COUNT; i++)
        done |= (unsigned)rebuilt[i] << i;
    double percent = 0;
    for (const Share *share = context; share->percent > 0; share++)
        percent += share->needs & ~done ? 0 : share->percent;
    return percent;
}

/* `states` and `expected` have a letter for each candidate; "s" is an open one that is slow to build. */
static void assert_plan(Share *shares, const char *states, double target, const char *expected, double percent)
{
    PlanOption given[CANDIDATE_COUNT];
    static const char letters[] = "uorx";
    for (size_t i = 0; i < CANDIDATE_COUNT; i++)
        given[i] =
            states[i] == 's' ? (PlanOption){PLAN_OPEN, 3600} : (PlanOption){strchr(letters, states[i]) - letters, 10};
    RebuildPlan plan = plan_choose(given, CANDIDATE_COUNT, target, forecast, shares);
    char order[CANDIDATE_COUNT + 1] = {0};
    for (size_t i = 0; i < plan.choices.count; i++)
        order[i] = (char)('A' + plan.choices.items[i].index);
    assert_string_equal(order, expected);
    assert_float_equal(plan.percent, percent, 0.001);
    vector_free(&plan.choices);
}

static Share APART[] = {{10, A}, {60, B}, {29.9, C}, {0.1, D}, {0, 0}};

TEST(the_best_comes_first_and_the_plan_ends_at_the_target)
{
    assert_plan(APART, "oooo", 50, "B", 60);
    assert_plan(APART, "oooo", 95, "BCA", 99.9);
    assert_plan(APART, "oooo", 100, "BCAD", 100);
    assert_plan(APART, "oooo", 0, "", 0);
}

TEST(out_of_reach_only_what_gains_is_planned)
{
    assert_plan(APART, "ouoo", 95, "CA", 39.9);
    assert_plan((Share[]){{50, NEVER}, {46, A}, {2.1, B}, {1.9, C}, {0, 0}}, "oooo", 95, "AB", 48.1);
    assert_plan((Share[]){{100, A | NEVER}, {0, 0}}, "oooo", 95, "", 0);
}

TEST(what_pays_only_together_is_planned_together)
{
    assert_plan((Share[]){{90, C | D}, {6, D | NEVER}, {4, A}, {0, 0}}, "oooo", 85, "CD", 90);
}

TEST(what_is_done_counts_and_what_is_required_stays)
{
    assert_plan(APART, "oxoo", 85, "C", 89.9);
    assert_plan(APART, "ooor", 50, "BD", 60.1);
}

TEST(a_long_build_is_taken_only_if_needed)
{
    assert_plan(APART, "osoo", 35, "CA", 39.9);
    assert_plan(APART, "osoo", 50, "B", 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_comes_first_and_the_plan_ends_at_the_target),
        cmocka_unit_test(out_of_reach_only_what_gains_is_planned),
        cmocka_unit_test(what_pays_only_together_is_planned_together),
        cmocka_unit_test(what_is_done_counts_and_what_is_required_stays),
        cmocka_unit_test(a_long_build_is_taken_only_if_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
