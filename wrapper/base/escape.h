/* Names from binaries and command lines are data. These make them safe where they are shown. */
#pragma once

#include "base/strbuf.h"

/* Control characters, direction overrides and bytes that are not UTF-8 become \xNN. */
void escape_terminal(StrBuf *out, const char *text);

/* The same, as a new string. */
char *printable(const char *text);

/* For XML text and attribute values; what XML cannot hold becomes \xNN. */
void escape_xml(StrBuf *out, const char *text);

/* A JSON string with its quotes; bytes that are not UTF-8 become U+FFFD. */
void escape_json(StrBuf *out, const char *text);

/* A glob that matches exactly `text`. */
void escape_glob(StrBuf *out, const char *text);
