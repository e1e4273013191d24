/* The machine code of a Python environment. */
#pragma once

#include "check/inputs/inputs.h"
#include "python/distributions.h"

/* The interpreter, libpython, every extension that it can import, and the libraries that `installed` ship. */
void inputs_add_python(Inputs *inputs, const Interpreter *python, const Distributions *installed);
