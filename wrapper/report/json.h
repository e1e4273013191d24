/* What the JSON reports share. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/strlist.h"

/* The `schema` of every report. Keys may be added without changing it. */
#define REPORT_SCHEMA 1

/* A string from any bytes: those that are not UTF-8 become U+FFFD. NULL gives null. */
json_t *json_text(const char *text);

json_t *json_text_list(const StrList *list);

/* "0x1140": JSON numbers cannot hold every address. */
json_t *json_address(uint64_t address);

/* Writes a document and a newline, and releases it. */
void json_print(FILE *out, json_t *document);
