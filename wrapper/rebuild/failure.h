/* What the output of a failed build says went wrong. */
#pragma once

#include "base/strlist.h"
#include "package/needs.h"

typedef struct {
    StrList lines; /* the few that matter */
    char *missing; /* "the header yaml.h", or NULL */
    bool disk_is_full;
} BuildFailure;

BuildFailure build_failure_read(const char *output);
void build_failure_free(BuildFailure *failure);

/* Adds what supplies the thing that a failure calls missing, if anything is known to. */
void lack_add_missing(Lack *lack, const Config *config, const char *missing);
