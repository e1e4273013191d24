/* JUnit XML, in the form that GitHub's, GitLab's and Jenkins' test viewers read. */
#pragma once

#include <stdio.h>

#include "base/strbuf.h"

typedef enum { JUNIT_PASSED, JUNIT_FAILED, JUNIT_ERROR, JUNIT_SKIPPED, JUNIT_OUTCOME_COUNT } JunitOutcome;

/* Any bytes may be given: they are escaped. */
typedef struct {
    const char *group; /* viewers show it as the class */
    const char *name;
    JunitOutcome outcome;
    const char *message; /* one line, for all but a passed case; may be NULL */
    const char *details; /* any number of lines; may be NULL */
} JunitCase;

/* A zeroed suite is empty. */
typedef struct {
    StrBuf cases;
    size_t counts[JUNIT_OUTCOME_COUNT];
} JunitSuite;

void junit_add(JunitSuite *suite, const JunitCase *test);

/* Writes a whole document that holds this one suite. */
void junit_print(FILE *out, const JunitSuite *suite, const char *name);

void junit_free(JunitSuite *suite);
#define AUTO_JUNIT AUTO(junit_free) JunitSuite
