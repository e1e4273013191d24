#include "rebuild/compare/python_probe.h"

#include <jansson.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/elf/exports.h"
#include "python/distributions.h"
#include "rebuild/interruption.h"
#include "rebuild/step.h"

extern const char EMBEDDED_PROBE[];

void probe_questions_add(ProbeQuestions *questions, ProbeKind kind, const char *subject, const char *detail)
{
    VECTOR_PUSH(questions, (ProbeQuestion){kind, xstrdup(subject), .detail = xstrdup(detail)});
}

/* It talks on its standard input, since start-up hooks and modules may print. */
static bool start(PythonProbe *probe, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(error, "cannot make a socket");
    AUTO_CLOSE int theirs = ends[1];
    probe->channel = ends[0];
    char *argv[] = {probe->python->executable, "-B", "-c", (char *)EMBEDDED_PROBE, NULL};
    ChildSpec spec = {
        argv, .input = theirs, .output = CHILD_DEV_NULL, .errors = CHILD_DEV_NULL, .own_group = true, .helper = true};
    if (child_start(&probe->child, &spec, error))
        return true;
    close(probe->channel);
    probe->child.pid = 0;
    return false;
}

static json_t *exchange(PythonProbe *probe, const json_t *request)
{
    AUTO_FREE char *text = json_dumps(request, JSON_COMPACT);
    AUTO_FREE char *line = xasprintf("%s\n", text ?: "");
    for (const char *rest = line; *rest;) {
        ssize_t sent = send(probe->channel, rest, strlen(rest), MSG_NOSIGNAL);
        if (sent < 0)
            return NULL;
        rest += sent;
    }
    AUTO_STRBUF answer = {0};
    while (!answer.length || answer.data[answer.length - 1] != '\n')
        if (interruption() || answer.length > METADATA_LIMIT || strbuf_read(&answer, probe->channel) <= 0)
            return NULL;
    return json_loadb(answer.data, answer.length, 0, NULL);
}

static ProbeReply read_answer(const json_t *object)
{
    ProbeReply answer = {.problem = json_text_copy_at(object, "problem"), .file = json_text_copy_at(object, "file")};
    const json_t *names = json_object_get(object, "names");
    for (size_t i = 0; i < json_array_size(names); i++)
        strlist_add(&answer.names, json_string_value(json_array_get(names, i)) ?: "");
    strlist_sort(&answer.names);
    return answer;
}

bool probe_ask(PythonProbe *probe, const ProbeQuestions *questions, ProbeReplies *answers, Error *error)
{
    static const char *const KINDS[] = {"module", "library", "values"};
    if (!questions->count)
        return true;
    if (!probe->child.pid && !start(probe, error))
        return false;
    json_auto_t *request = json_array();
    VECTOR_EACH (question, questions)
        json_array_append_new(request, json_pack("[sss]", KINDS[question->kind], question->subject, question->detail));
    json_auto_t *reply = exchange(probe, request);
    if (json_array_size(reply) != questions->count) {
        probe_end(probe);
        return error_set(error, ERROR_UNSUPPORTED, "%s did not say whether its modules load",
                         probe->python->executable);
    }
    for (size_t i = 0; i < questions->count; i++)
        VECTOR_PUSH(answers, read_answer(json_array_get(reply, i)));
    return true;
}

/* A class that is gone is named without its members. */
static void add_lost_names(const char *subject, const ProbeReply *before, const ProbeReply *after, StrList *differences)
{
    AUTO_STRLIST missing = {0};
    AUTO_STRLIST lost = {0};
    exports_add_missing(&before->names, &after->names, &missing);
    for (size_t i = 0; i < missing.count; i++) {
        const char *inner = lost.count ? text_after(missing.items[i], lost.items[lost.count - 1]) : NULL;
        if (!inner || *inner != '.')
            strlist_add(&lost, missing.items[i]);
    }
    differences_add(differences, subject, "lacks", &lost);
}

bool probe_compare(const ProbeQuestions *questions, const ProbeReplies *before, const ProbeReplies *after,
                   StrList *differences, Error *error)
{
    for (size_t i = 0; i < questions->count; i++) {
        const ProbeQuestion *question = &questions->items[i];
        const ProbeReply *old = &before->items[i], *new = &after->items[i];
        const char *subject = path_base(question->subject);
        if (!old->problem && new->problem)
            return error_set(error, ERROR_UNSUPPORTED, "the rebuilt %s does not %s: %s", subject,
                             question->kind == PROBE_MODULE ? "import" : "load", new->problem);
        if (!old->problem)
            add_lost_names(subject, old, new, differences);
        else if (question->kind != PROBE_LIBRARY && !question->is_moot)
            strlist_add_owned(differences, xasprintf("%s cannot be compared, since asking the original fails: %s",
                                                     subject, old->problem));
    }
    return true;
}

void probe_end(PythonProbe *probe)
{
    if (!probe->child.pid)
        return;
    close(probe->channel);
    kill(-probe->child.pid, SIGKILL);
    child_finish(&probe->child);
    probe->child.pid = 0;
}

void probe_questions_free(ProbeQuestions *questions)
{
    VECTOR_EACH (question, questions) {
        free(question->subject);
        free(question->detail);
    }
    vector_free(questions);
}

void probe_replies_free(ProbeReplies *answers)
{
    VECTOR_EACH (answer, answers) {
        free(answer->problem);
        free(answer->file);
        strlist_free(&answer->names);
    }
    vector_free(answers);
}
