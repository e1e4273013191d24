/* The order of rebuilds that makes the most stacks complete soonest. */
#pragma once

#include "base/strlist.h"
#include "profile/needs.h"

typedef struct {
    char *module; /* the file; or the directory of a Python package, if several of its files are to blame */
    char *name;   /* "numpy", "libm.so.6" */
    StrList files;
    double percent_complete; /* after this step and those before it */
} ForecastStep;

typedef VECTOR(ForecastStep) Forecast;

/* The best step first. */
Forecast forecast_make(const Needs *needs);
void forecast_free(Forecast *forecast);
