#include "report/junit.h"
#include "report/sample.h"

/* One case, since the run passes or fails as a whole: a passing run may still blame a few stacks. */
void sample_print_junit(FILE *out, const SampleReport *report)
{
    const SampleSummary *summary = report->summary;
    AUTO_FREE char *details = NULL;
    size_t length;
    FILE *text = open_memstream(&details, &length);
    if (!text)
        out_of_memory();
    sample_print_text(text, report);
    fclose(text);

    AUTO_FREE char *headline = sample_headline(summary);
    AUTO_JUNIT suite = {0};
    junit_add(&suite, &(JunitCase){
                          .group = "fpcc.sample",
                          .name = "stacks are complete",
                          .outcome = summary->errors.count ? JUNIT_ERROR
                                     : summary->ok         ? JUNIT_PASSED
                                                           : JUNIT_FAILED,
                          .message = summary->errors.count ? summary->errors.items[0] : headline,
                          .details = details,
                      });
    junit_print(out, &suite, "fpcc sample");
}
