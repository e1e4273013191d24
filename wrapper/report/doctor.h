/* The doctor's diagnosis, for people and as JSON. */
#pragma once

#include <stdio.h>

#include "doctor/diagnosis.h"
#include "python/interpreter.h"

/* `python` may be NULL. */
void doctor_print_text(FILE *out, const Diagnosis *diagnosis, const Interpreter *python);
void doctor_print_json(FILE *out, const Diagnosis *diagnosis, const Interpreter *python);
