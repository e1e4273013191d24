/* What the doctor found, and what to run next. docs/doctor.md describes each topic. */
#pragma once

#include "base/strlist.h"
#include "base/vector.h"

/* Worst first. */
typedef enum {
    HEALTH_ERROR, /* could not be examined */
    HEALTH_FAIL,  /* cuts stacks or blocks sampling, and the user can fix it */
    HEALTH_WARN,  /* does harm, but only the system's or a package's authors can fix it; or may do harm */
    HEALTH_NOTE,
    HEALTH_OK,
    HEALTH_COUNT,
} Health;

typedef struct {
    Health health;
    const char *topic; /* a string constant, for scripts: "distribution" */
    char *subject;     /* for people: "numpy 2.5.4" */
    char *summary;
    char *remedy; /* NULL if there is nothing to do */
} Observation;

typedef struct {
    char *purpose;
    StrList warnings;
    char *command;
    bool runnable; /* as it stands; otherwise it is a pattern, or needs a program that is not here */
} DoctorStep;

typedef struct {
    VECTOR(Observation) observations;
    VECTOR(DoctorStep) steps; /* in the order to run them */
    StrList unexcused;        /* what can cut stacks although the last step does not excuse it */
    bool needs_exec;          /* the overlay has, or will have, copies that only `fpcc exec` uses */
} Diagnosis;

const char *health_name(Health health);

/* Both results are valid until the next of their kind is added. */
Observation *observe(Diagnosis *diagnosis, Health health, const char *topic, const char *subject, const char *format,
                     ...) __attribute__((format(printf, 5, 6)));
DoctorStep *prescribe(Diagnosis *diagnosis, const char *command, const char *purpose_format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for a recipe's words, which it frees. */
DoctorStep *prescribe_words(Diagnosis *diagnosis, StrList argv, const char *purpose);

void advise(Observation *observation, const char *format, ...) __attribute__((format(printf, 2, 3)));

size_t diagnosis_count(const Diagnosis *diagnosis, Health health);

void diagnosis_free(Diagnosis *diagnosis);
#define AUTO_DIAGNOSIS AUTO(diagnosis_free) Diagnosis

/* The first few of `names`, as in "a, b, c and 4 more". */
char *name_some(const StrList *names);
