/* Commands that build packages again with frame pointers. A package's own asks no question, and can be undone. */
#pragma once

#include "package/package.h"

/* The words for a file of a package, or with NULL for its own code. Empty where no command is known to be safe. */
StrList command_for_package(const Package *package, const char *path);

/* The same for a shell, with every word quoted; or NULL. */
char *command_line_for_package(const Package *package, const char *path);

/* One command for distributions of one environment, each of which has a route. */
StrList command_for_distributions(const Package *const *packages, size_t count);

/* Samples `python script` and rebuilds only what cuts its stacks. `python_path` may be NULL. */
StrList command_for_workload(const char *python, const char *python_path, const char *script, bool with_system);

/* Makes a second Python, with frame pointers and as fast as a packaged one: by conda for its users, else by pyenv. */
StrList command_for_another_python(const Interpreter *python);
