/* The tools that build conda packages. Each runs its build script in BUILD/work, with little of our environment. */
#pragma once

typedef struct {
    const char *program;    /* looked up on PATH in `work`, once the compilers are installed and before they are used */
    const char *prefix;     /* the compilers' environment, from `work` */
    const char *activation; /* a bash script, from `work`, that is read after PATH has been set for the build */
} CondaBuilder;

static const CondaBuilder CONDA_BUILDERS[] = {
    /* conda-build starts /bin/bash by its path, but `conda shell.bash hook` calls dirname. */
    {"dirname", "../_build_env", "../_build_env/etc/conda/activate.d/fpcc.sh"},
    /* rattler-build */
    {"bash", "../build_env", "build_env.sh"},
};
