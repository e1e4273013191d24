#include "policy/asm_text.h"

#include <ctype.h>

#include "base/words.h"
#include "policy/clobber.h"

#define STATEMENT_LIMIT 65536
#define DECLARATION_LIMIT 256
#define QUALIFIER_LIMIT 3

/* The parts of a statement are its text, outputs, inputs and clobbers. A variable's register stands in the first. */
enum { PART_TEXT = 0, PART_CLOBBERS = 3 };

typedef struct {
    const char *start;
    size_t length; /* 0 at the end of the text */
} CToken;

typedef struct {
    const char *at, *end;
} CLexer;

static bool is_word_part(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool is_at(const CLexer *lexer, const char *pair)
{
    return lexer->end - lexer->at >= 2 && memcmp(lexer->at, pair, 2) == 0;
}

static void skip_past(CLexer *lexer, const char *text)
{
    const char *found = memmem(lexer->at, (size_t)(lexer->end - lexer->at), text, strlen(text));
    lexer->at = found ? found + strlen(text) : lexer->end;
}

/* A word, a literal with its quotes, or one other character. */
static CToken next_token(CLexer *lexer)
{
    while (lexer->at < lexer->end) {
        if (is_at(lexer, "/*") || is_at(lexer, "//"))
            skip_past(lexer, lexer->at[1] == '*' ? "*/" : "\n");
        else if (isspace((unsigned char)*lexer->at) || *lexer->at == '\\')
            lexer->at++;
        else
            break;
    }
    const char *start = lexer->at, *at = start, *end = lexer->end;
    if (at < end && is_word_part(*at)) {
        while (at < end && is_word_part(*at))
            at++;
    } else if (at < end && (*at == '"' || *at == '\'')) {
        for (at++; at < end && *at != *start && *at != '\n'; at++)
            at += *at == '\\' && at + 1 < end;
        at += at < end;
    } else {
        at += at < end;
    }
    lexer->at = at;
    return (CToken){start, (size_t)(at - start)};
}

static bool is_no_register(CToken token)
{
    return words_contain_bytes("\"memory\" \"cc\"", token.start, token.length);
}

static bool is_other_register(CToken token, const CompileTarget *target)
{
    if (*token.start != '"' || token.length < 2 || memchr(token.start, '\\', token.length))
        return false;
    const char *name = token.start + 1;
    size_t length = token.length - 2;
    /* Clang reads a register's number in any base. */
    return is_no_register(token) ||
           (!isdigit((unsigned char)*name) && !target_may_name_frame_register(target, name, length));
}

/* From after the opening bracket: whether the parts from `first_part` on hold anything but other registers' names. */
static bool may_name_it(CLexer *lexer, int first_part, const CompileTarget *target)
{
    int depth = 0, part = PART_TEXT;
    bool after_name = false;
    for (CToken token; (token = next_token(lexer)).length;) {
        char first = *token.start;
        if (depth == 0 && first == ')')
            return false;
        if (depth == 0 && (first == ':' || first == ',')) {
            part += first == ':';
            after_name = false;
        } else if (part >= first_part) {
            if (after_name || !is_other_register(token, target))
                return true;
            after_name = true;
        } else if (first == '"' && token.start[-1] == 'R') {
            /* A raw string may hold any bracket. */
            return true;
        } else {
            depth += (first == '(') - (first == ')');
        }
    }
    return true;
}

/*
 * From after the opening bracket: whether the statement may want `enough` registers. An operand in memory can take two,
 * and a macro among the operands any number.
 */
static bool may_want(CLexer *lexer, unsigned enough)
{
    int depth = 0, part = PART_TEXT;
    unsigned wanted = 0;
    for (CToken token; wanted < enough && (token = next_token(lexer)).length;) {
        char first = *token.start;
        if (depth == 0 && first == ')')
            return false;
        if (depth == 0 && part != PART_TEXT) {
            wanted += part < PART_CLOBBERS ? 2 * (first == '(') : first == '"' && !is_no_register(token);
            wanted += is_word_part(first) ? enough : 0;
        }
        part += depth == 0 && first == ':';
        depth += (first == '(' || first == '[') - (first == ')' || first == ']');
    }
    return true;
}

static bool declares_register_variable(const char *text, const char *keyword)
{
    const char *start = keyword;
    while (start > text && keyword - start < DECLARATION_LIMIT && !strchr(";{}/", start[-1]))
        start--;
    /* The search may have stopped just inside a comment. */
    CLexer lexer = {start - text >= 2 && start[-2] == '/' ? start - 2 : start, keyword};
    for (CToken token; (token = next_token(&lexer)).length;)
        if (words_contain_bytes("register", token.start, token.length))
            return true;
    return false;
}

typedef struct {
    const CompileTarget *target;
    bool with_clobbers;
    unsigned crowd; /* if not 0, a statement that may want so many registers counts too */
} AsmQuestion;

/* `word` is the start of a word that has "sm" in it. */
static bool statement_may_take(ByteSpan text, const char *word, AsmQuestion question)
{
    const char *start = (const char *)text.data;
    size_t left = text.size - (size_t)(word - start);
    CLexer lexer = {word, word + (left < STATEMENT_LIMIT ? left : STATEMENT_LIMIT)};
    CToken token = next_token(&lexer);
    if (!words_contain_bytes("asm __asm __asm__", token.start, token.length))
        return false;
    bool is_microsofts = token.length == strlen("__asm");
    int qualifiers = 0;
    while ((token = next_token(&lexer)).length && is_word_part(*token.start) && qualifiers < QUALIFIER_LIMIT)
        qualifiers++;
    if (!token.length || *token.start != '(')
        return question.with_clobbers && is_microsofts && token.length && *token.start == '{';
    if (!qualifiers && declares_register_variable(start, word))
        return may_name_it(&lexer, PART_TEXT, question.target);
    CLexer again = lexer;
    return question.with_clobbers && (may_name_it(&lexer, PART_CLOBBERS, question.target) ||
                                      (question.crowd && may_want(&again, question.crowd)));
}

static bool any_may_take(ByteSpan text, AsmQuestion question)
{
    const char *start = (const char *)text.data;
    for (size_t at = 1; (at = text_find_pair(text, at, "sm")) < text.size; at++) {
        const char *word = start + at - 1;
        if (*word != 'a')
            continue;
        for (int underscores = 0; underscores < 2 && word > start && word[-1] == '_'; underscores++)
            word--;
        if ((word == start || !is_word_part(word[-1])) && statement_may_take(text, word, question))
            return true;
    }
    return false;
}

bool asm_text_may_take_frame_register(ByteSpan text, const CompileTarget *target, unsigned crowd)
{
    return any_may_take(text, (AsmQuestion){target, true, crowd});
}

bool asm_text_may_bind_frame_register(ByteSpan text, const CompileTarget *target)
{
    return any_may_take(text, (AsmQuestion){target, false, 0});
}
