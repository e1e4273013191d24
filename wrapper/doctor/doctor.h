/* Whether this machine and this Python are ready to profile. It changes nothing in either. */
#pragma once

#include "check/scan.h"
#include "config/config.h"
#include "doctor/diagnosis.h"

/* `python` is NULL where there is none. */
Diagnosis doctor_examine(const Config *config, const Interpreter *python, ScanProgress *progress);
