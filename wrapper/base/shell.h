/* Words as a POSIX shell reads them, without any expansion. */
#pragma once

#include "base/strbuf.h"
#include "base/strlist.h"

/* Splits at white space, honouring quotes and backslashes. False if a quote is left open. */
bool shell_split(const char *text, StrList *words);

/* Adds `word` so that a shell reads it back unchanged, with quotes only where they are needed. */
void shell_quote(StrBuf *out, const char *word);

/* The same, as a new string. */
char *shell_quoted(const char *word);

/* A command line that a shell splits into exactly `words`. */
char *shell_join(const StrList *words);
