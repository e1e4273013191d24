/* conda-build builds every output of a recipe, and its recipes are templates, which no YAML reader takes. Pure. */
#pragma once

/* The text without the outputs that `name` does not pin, at any remove. All stay if none plainly has that name. */
char *conda_outputs_narrow(const char *template, const char *name);
