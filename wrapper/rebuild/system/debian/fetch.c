#include "rebuild/system/debian/fetch.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "rebuild/digest.h"
#include "rebuild/placements/overlay/tree.h"
#include "rebuild/system/debian/archives.h"

#define FETCHING "fetching the source"

/* The system's hooks would run after our update too, and clean or rewrite the system's own caches. */
static const char APT_SETTINGS[] = "#clear APT::Update::Pre-Invoke;\n"
                                   "#clear APT::Update::Post-Invoke;\n"
                                   "#clear APT::Update::Post-Invoke-Success;\n"
                                   "#clear APT::Update::Post-Invoke-Stats;\n"
                                   "#clear APT::Default-Release;\n"
                                   "APT::Get::AllowUnauthenticated \"false\";\n"
                                   "Acquire::AllowInsecureRepositories \"false\";\n"
                                   "Acquire::AllowDowngradeToInsecureRepositories \"false\";\n"
                                   "Dir::Etc::SourceParts \"/dev/null\";\n"
                                   "Dir::State::Status \"/dev/null\";\n"
                                   "Dir::Cache::PkgCache \"\";\n"
                                   "Dir::Cache::SrcPkgCache \"\";\n";

/* One version that one suite lists. */
typedef struct {
    const AptArchive *archive;
    char *version;
} AptOffer;

typedef VECTOR(AptOffer) AptOffers;

static void offers_free(AptOffers *offers)
{
    VECTOR_EACH (offer, offers)
        free(offer->version);
    vector_free(offers);
}

bool debian_version_is_older(const char *a, const char *b)
{
    AUTO_STRBUF output = {0};
    int status;
    char *compare[] = {"dpkg", "--compare-versions", (char *)a, "lt", (char *)b, NULL};
    return process_capture(compare, NULL, &output, &status, NULL) && status == 0;
}

/* Each suite has a state of its own: given several that list a version, apt would only ever try the first. */
static char *state_of(const SystemJob *job, const AptArchive *archive)
{
    AUTO_FREE char *digest = digest_of_text(archive->entry);
    return xasprintf("%s/apt/%s", job->state, strchr(digest, '=') + 1);
}

static char *sources_file_of(const char *state, const AptArchive *archive)
{
    return path_join(state, archive->is_deb822 ? "suite.sources" : "suite.list");
}

static StrList apt_command(const SystemJob *job, const AptArchive *archive, char *const *argv)
{
    AUTO_FREE char *state = state_of(job, archive);
    AUTO_FREE char *sources = sources_file_of(state, archive);
    StrList command = {0};
    strlist_add(&command, argv[0]);
    strlist_add_owned(&command, xasprintf("--config-file=%s/apt.conf", state));
    strlist_add_owned(&command, xasprintf("--option=Dir::Etc::SourceList=%s", sources));
    strlist_add_owned(&command, xasprintf("--option=Dir::State::Lists=%s/lists", state));
    strlist_add_owned(&command, xasprintf("--option=Dir::Cache=%s", state));
    strlist_add_argv(&command, argv + 1);
    return command;
}

static bool run_apt(const SystemJob *job, const AptArchive *archive, char *const *argv)
{
    AUTO_STRLIST command = apt_command(job, archive, argv);
    return system_job_run(job, FETCHING, job->work, command.items);
}

static bool prepare_state(const SystemJob *job, const AptArchive *archive)
{
    AUTO_FREE char *state = state_of(job, archive);
    AUTO_FREE char *partial = path_join(state, "lists/partial");
    AUTO_FREE char *settings = path_join(state, "apt.conf");
    AUTO_FREE char *sources = sources_file_of(state, archive);
    Error error = {0};
    if (path_make_directories(partial, &error) && file_replace(settings, APT_SETTINGS, strlen(APT_SETTINGS), &error) &&
        file_replace(sources, archive->entry, strlen(archive->entry), &error))
        return true;
    return rebuild_step_stop(job->step, REBUILD_FAILED, "cannot write to %s: %s", state, error.message);
}

static void add_offers(const SystemJob *job, const AptArchive *archive, AptOffers *offers)
{
    char *show[] = {"apt-cache", "showsrc", "--only-source", job->installed->name, NULL};
    AUTO_STRLIST command = apt_command(job, archive, show);
    AUTO_STRBUF output = {0};
    AUTO_STRLIST lines = {0};
    int status;
    if (process_capture(command.items, NULL, &output, &status, NULL))
        strlist_add_split(&lines, strbuf_text(&output), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts_with(lines.items[i], "Version: "))
            VECTOR_PUSH(offers, (AptOffer){archive, xstrdup(text_after(lines.items[i], "Version: "))});
}

static bool download(SystemJob *job, const AptOffer *offer)
{
    AUTO_FREE char *wanted = xasprintf("%s=%s", job->installed->name, offer->version);
    Error error = {0};
    if (!tree_make_empty(job->work, &error))
        return rebuild_step_stop(job->step, REBUILD_FAILED, "%s", error.message);
    if (!run_apt(job, offer->archive,
                 (char *[]){"apt-get", "source", "--only-source", "--download-only", wanted, NULL}))
        return false;
    job->version = xstrdup(offer->version);
    return true;
}

static int newest_first(const void *a, const void *b)
{
    const char *first = ((const AptOffer *)a)->version, *second = ((const AptOffer *)b)->version;
    return text_equal(first, second) ? 0 : debian_version_is_older(first, second) ? 1 : -1;
}

/* Notes what failed, with apt's own words for it. False if fpcc was asked to stop. */
static bool note_failure(const SystemJob *job, StrList *troubles, StrList *excerpt, char *trouble)
{
    strlist_add_owned(troubles, trouble);
    for (size_t i = 0; i < job->step->excerpt.count; i++)
        if (text_starts_with(job->step->excerpt.items[i], "E: "))
            strlist_add_unique(excerpt, job->step->excerpt.items[i]);
    return system_job_try_again(job);
}

static char *not_served(const AptOffer *offer)
{
    return xasprintf("%s lists %s but does not serve it", offer->archive->label, offer->version);
}

bool debian_fetch(SystemJob *job)
{
    AUTO(apt_archives_free) AptArchives archives = {0};
    AUTO(offers_free) AptOffers offers = {0};
    AUTO_STRLIST troubles = {0};
    AUTO_STRLIST excerpt = {0};
    const char *installed = job->installed->version;
    apt_archives_read(&archives);
    VECTOR_EACH (archive, &archives) {
        if (!prepare_state(job, archive))
            return false;
        /* A suite that cannot be reached or verified offers only what an earlier update verified. */
        if (!run_apt(job, archive, (char *[]){"apt-get", "update", "--error-on=any", NULL}) &&
            !note_failure(job, &troubles, &excerpt, xasprintf("%s cannot be read or verified", archive->label)))
            return false;
        size_t first = offers.count;
        add_offers(job, archive, &offers);
        for (const AptOffer *offer = offers.items + first; offer < offers.items + offers.count; offer++) {
            if (!text_equal(offer->version, installed))
                continue;
            if (download(job, offer))
                return true;
            if (!note_failure(job, &troubles, &excerpt, not_served(offer)))
                return false;
        }
    }
    VECTOR_SORT(&offers, newest_first);
    VECTOR_EACH (offer, &offers) {
        if (text_equal(offer->version, installed))
            continue;
        if (download(job, offer))
            return true;
        if (!note_failure(job, &troubles, &excerpt, not_served(offer)))
            return false;
    }
    strlist_add_all(&job->step->excerpt, &excerpt);
    AUTO_FREE char *why = strlist_join(&troubles, "; ");
    return rebuild_step_stop(job->step, REBUILD_FAILED, "no source of it can be had from apt's archives: %s",
                             troubles.count ? why : "none lists it");
}
