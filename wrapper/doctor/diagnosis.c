#include "doctor/diagnosis.h"

#include "base/shell.h"

#define NAMES_SHOWN 4

const char *health_name(Health health)
{
    static const char *const names[HEALTH_COUNT] = {"error", "fail", "warn", "note", "ok"};
    return names[health];
}

Observation *observe(Diagnosis *diagnosis, Health health, const char *topic, const char *subject, const char *format,
                     ...)
{
    VECTOR_PUSH(&diagnosis->observations,
                (Observation){health, topic, xstrdup(subject), FORMAT_ARGUMENTS(format), NULL});
    return &diagnosis->observations.items[diagnosis->observations.count - 1];
}

DoctorStep *prescribe(Diagnosis *diagnosis, const char *command, const char *purpose_format, ...)
{
    DoctorStep step = {.purpose = FORMAT_ARGUMENTS(purpose_format), .command = xstrdup(command), .runnable = true};
    VECTOR_PUSH(&diagnosis->steps, step);
    return &diagnosis->steps.items[diagnosis->steps.count - 1];
}

DoctorStep *prescribe_words(Diagnosis *diagnosis, StrList argv, const char *purpose)
{
    AUTO_FREE char *command = shell_join(&argv);
    strlist_free(&argv);
    return prescribe(diagnosis, command, "%s", purpose);
}

void advise(Observation *observation, const char *format, ...)
{
    free(observation->remedy);
    observation->remedy = FORMAT_ARGUMENTS(format);
}

size_t diagnosis_count(const Diagnosis *diagnosis, Health health)
{
    size_t count = 0;
    VECTOR_EACH (observation, &diagnosis->observations)
        count += observation->health == health;
    return count;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    VECTOR_EACH (observation, &diagnosis->observations) {
        free(observation->subject);
        free(observation->summary);
        free(observation->remedy);
    }
    VECTOR_EACH (step, &diagnosis->steps) {
        free(step->purpose);
        free(step->command);
        strlist_free(&step->warnings);
    }
    vector_free(&diagnosis->observations);
    vector_free(&diagnosis->steps);
    strlist_free(&diagnosis->unexcused);
}

char *name_some(const StrList *names)
{
    StrBuf text = {0};
    for (size_t i = 0; i < names->count && i < NAMES_SHOWN; i++)
        strbuf_printf(&text, "%s%s", i == 0 ? "" : i + 1 < names->count ? ", " : " and ", names->items[i]);
    if (names->count > NAMES_SHOWN)
        strbuf_printf(&text, " and %zu more", names->count - NAMES_SHOWN);
    return strbuf_take(&text);
}
