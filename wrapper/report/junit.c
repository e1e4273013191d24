#include "report/junit.h"

#include "base/escape.h"

static void add_attribute(StrBuf *out, const char *name, const char *value)
{
    if (!value)
        return;
    strbuf_printf(out, " %s=\"", name);
    escape_xml(out, value);
    strbuf_add_char(out, '"');
}

void junit_add(JunitSuite *suite, const JunitCase *test)
{
    static const char *const elements[JUNIT_OUTCOME_COUNT] = {"system-out", "failure", "error", "skipped"};
    StrBuf *out = &suite->cases;
    suite->counts[test->outcome]++;
    strbuf_add(out, "    <testcase");
    add_attribute(out, "classname", test->group);
    add_attribute(out, "name", test->name);
    if (test->outcome == JUNIT_PASSED && !test->details) {
        strbuf_add(out, "/>\n");
        return;
    }
    strbuf_printf(out, ">\n      <%s", elements[test->outcome]);
    if (test->outcome != JUNIT_PASSED)
        add_attribute(out, "message", test->message);
    strbuf_add_char(out, '>');
    escape_xml(out, test->details ? test->details : "");
    strbuf_printf(out, "</%s>\n    </testcase>\n", elements[test->outcome]);
}

void junit_print(FILE *out, const JunitSuite *suite, const char *name)
{
    size_t total = 0;
    for (size_t i = 0; i < JUNIT_OUTCOME_COUNT; i++)
        total += suite->counts[i];
    AUTO_STRBUF attributes = {0};
    add_attribute(&attributes, "name", name);
    strbuf_printf(&attributes, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", total, suite->counts[JUNIT_FAILED],
                  suite->counts[JUNIT_ERROR]);
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites%s>\n", attributes.data);
    fprintf(out, "  <testsuite%s skipped=\"%zu\">\n", attributes.data, suite->counts[JUNIT_SKIPPED]);
    fputs(strbuf_text(&suite->cases), out);
    fputs("  </testsuite>\n</testsuites>\n", out);
}

void junit_free(JunitSuite *suite)
{
    strbuf_free(&suite->cases);
}
