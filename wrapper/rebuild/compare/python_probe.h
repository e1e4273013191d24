/* Asking the environment's Python what a distribution's files do where they lie, before a swap and after it. */
#pragma once

#include "base/child.h"
#include "base/vector.h"
#include "python/interpreter.h"

typedef enum {
    PROBE_MODULE,  /* its public names. `detail` lists Python modules that may have to be imported first */
    PROBE_LIBRARY, /* whether the file loads */
    PROBE_VALUES,  /* those of the expression in `detail`, for which `lib` is the file */
} ProbeKind;

typedef struct {
    ProbeKind kind;
    char *subject; /* a module's name, or a path */
    char *detail;
    bool is_moot; /* its file is not swapped after all */
} ProbeQuestion;

typedef struct {
    char *problem; /* NULL if there is an answer */
    char *file;    /* that a module loads from, or NULL */
    StrList names;
} ProbeReply;

typedef VECTOR(ProbeQuestion) ProbeQuestions;
typedef VECTOR(ProbeReply) ProbeReplies;

/* Set `python` and zero the rest. One process answers every question, each time from a fork that has loaded nothing. */
typedef struct {
    const Interpreter *python;
    Child child;
    int channel;
} PythonProbe;

void probe_questions_add(ProbeQuestions *questions, ProbeKind kind, const char *subject, const char *detail);

/* An answer for each question. */
MUST_USE bool probe_ask(PythonProbe *probe, const ProbeQuestions *questions, ProbeReplies *answers, Error *error);

/* Adds what is lost, or cannot be told. False if something that loaded no longer does. */
MUST_USE bool probe_compare(const ProbeQuestions *questions, const ProbeReplies *before, const ProbeReplies *after,
                            StrList *differences, Error *error);

void probe_end(PythonProbe *probe);
void probe_questions_free(ProbeQuestions *questions);
void probe_replies_free(ProbeReplies *answers);
#define AUTO_PROBE_REPLIES AUTO(probe_replies_free) ProbeReplies
