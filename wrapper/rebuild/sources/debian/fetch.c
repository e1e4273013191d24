#include "rebuild/sources/debian/fetch.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "rebuild/build.h"
#include "rebuild/digest.h"
#include "rebuild/files.h"
#include "rebuild/sources/debian/archives.h"
#include "rebuild/sources/system.h"
#include "rebuild/workspace.h"

#define STATE_FOLDER "apt-1"

/* Where Debian keeps what upstream has released since this system's suite. */
static const char *const LATER_SUITES[] = {"stable", "unstable"};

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

typedef struct {
    RebuildUnit *unit;
    const char *name, *folder;
    bool wants_upstream; /* only the tarball, and by upstream's version */
    char *state;
    Lock lock;
    AptArchives archives;
    AptOffers offers;
    StrList troubles, excerpt;
} AptSearch;

static void search_free(AptSearch *search)
{
    VECTOR_EACH (offer, &search->offers)
        free(offer->version);
    vector_free(&search->offers);
    apt_archives_free(&search->archives);
    strlist_free(&search->troubles);
    strlist_free(&search->excerpt);
    lock_release(&search->lock);
    free(search->state);
}

bool debian_version_is_older(const char *a, const char *b)
{
    AUTO_STRBUF output = {0};
    int status;
    char *compare[] = {"dpkg", "--compare-versions", (char *)a, "lt", (char *)b, NULL};
    return process_capture(compare, NULL, &output, &status, NULL) && status == 0;
}

/* Each suite has a state of its own: given several that list a version, apt would only ever try the first. */
static char *state_of(const AptSearch *search, const AptArchive *archive)
{
    AUTO_FREE char *digest = digest_of_text(archive->entry);
    return xasprintf("%s/%s", search->state, strchr(digest, '=') + 1);
}

static char *sources_file_of(const char *state, const AptArchive *archive)
{
    return path_join(state, archive->is_deb822 ? "suite.sources" : "suite.list");
}

static StrList apt_command(const AptSearch *search, const AptArchive *archive, char *const *argv)
{
    AUTO_FREE char *state = state_of(search, archive);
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

static bool run_apt(const AptSearch *search, const AptArchive *archive, char *const *argv)
{
    AUTO_STRLIST command = apt_command(search, archive, argv);
    AUTO_ENVIRONMENT environment = system_environment(search->folder);
    return build_run(search->unit->context,
                     &(BuildCommand){command.items, &environment, .activity = "fetching the source"},
                     &search->unit->step);
}

static bool prepare_state(const AptSearch *search, const AptArchive *archive)
{
    AUTO_FREE char *state = state_of(search, archive);
    AUTO_FREE char *partial = path_join(state, "lists/partial");
    AUTO_FREE char *settings = path_join(state, "apt.conf");
    AUTO_FREE char *sources = sources_file_of(state, archive);
    Error error = {0};
    if (path_make_directories(partial, &error) && file_replace(settings, APT_SETTINGS, strlen(APT_SETTINGS), &error) &&
        file_replace(sources, archive->entry, strlen(archive->entry), &error))
        return true;
    error_prefix(&error, "cannot write to %s", state);
    return rebuild_step_fail_by(&search->unit->step, &error);
}

static void add_offers(const AptSearch *search, const AptArchive *archive, AptOffers *offers)
{
    char *show[] = {"apt-cache", "showsrc", "--only-source", (char *)search->name, NULL};
    AUTO_STRLIST command = apt_command(search, archive, show);
    AUTO_STRBUF output = {0};
    AUTO_STRLIST lines = {0};
    int status;
    if (process_capture(command.items, NULL, &output, &status, NULL))
        strlist_add_split(&lines, strbuf_text(&output), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts_with(lines.items[i], "Version: "))
            VECTOR_PUSH(offers, (AptOffer){archive, xstrdup(text_after(lines.items[i], "Version: "))});
}

static int newest_first(const void *a, const void *b)
{
    const char *first = ((const AptOffer *)a)->version, *second = ((const AptOffer *)b)->version;
    return text_equal(first, second) ? 0 : debian_version_is_older(first, second) ? 1 : -1;
}

/* Notes what failed, with apt's own words for it. False if fpcc was asked to stop. */
static bool note_failure(AptSearch *search, char *trouble)
{
    RebuildStep *step = &search->unit->step;
    strlist_add_owned(&search->troubles, trouble);
    for (size_t i = 0; i < step->excerpt.count; i++)
        if (text_starts_with(step->excerpt.items[i], "E: "))
            strlist_add_unique(&search->excerpt, step->excerpt.items[i]);
    return rebuild_step_resume(step);
}

static bool download(AptSearch *search, const AptOffer *offer)
{
    AUTO_FREE char *wanted = xasprintf("%s=%s", search->name, offer->version);
    char *get[] = {
        "apt-get", "source", "--only-source", "--download-only", wanted, search->wants_upstream ? "--tar-only" : NULL,
        NULL};
    Error error;
    if (tree_make_empty(search->folder, &error) ? run_apt(search, offer->archive, get)
                                                : rebuild_step_fail_by(&search->unit->step, &error))
        return true;
    note_failure(search, xasprintf("%s lists %s but does not serve it", offer->archive->label, offer->version));
    return false;
}

/* "2.9.14" of "1:2.12.7+dfsg+really2.9.14-1". */
static char *upstream_version(const char *version)
{
    const char *start = strstr(version, "really") ? strstr(version, "really") + strlen("really")
                        : strchr(version, ':')    ? strchr(version, ':') + 1
                                                  : version;
    char *upstream = xstrndup(start, strcspn(start, "-+"));
    if (strstr(upstream, ".dfsg"))
        *strstr(upstream, ".dfsg") = '\0';
    return upstream;
}

static bool is_version(const AptSearch *search, const AptOffer *offer, const char *version)
{
    AUTO_FREE char *upstream = search->wants_upstream ? upstream_version(offer->version) : NULL;
    return version && (upstream ? distribution_versions_equal(upstream, version) : text_equal(offer->version, version));
}

/* Once in a rebuild. A suite that cannot be reached or verified offers only what an earlier update verified. */
static bool update(AptSearch *search, const AptArchive *archive)
{
    AUTO_FREE char *state = state_of(search, archive);
    AUTO_FREE char *mark = xasprintf("%s/apt-%s", search->unit->context->work, path_base(state));
    if (path_is_directory(mark))
        return true;
    if (!prepare_state(search, archive))
        return false;
    if (!run_apt(search, archive, (char *[]){"apt-get", "update", "--error-on=any", NULL}))
        return note_failure(search, xasprintf("%s cannot be read or verified", archive->label));
    path_make_directories(mark, NULL);
    return true;
}

static const AptOffer *search_archives(AptSearch *search, const char *version)
{
    RebuildStep *step = &search->unit->step;
    Error error;
    search->state = cache_folder(STATE_FOLDER, &error);
    if ((!search->state || !lock_take(&search->lock, search->state, LOCK_WAITING, &error)) &&
        !rebuild_step_fail_by(step, &error))
        return NULL;
    VECTOR_EACH (archive, &search->archives) {
        size_t first = search->offers.count;
        if (step->cause || !update(search, archive))
            return NULL;
        add_offers(search, archive, &search->offers);
        for (size_t i = first; i < search->offers.count; i++)
            if (is_version(search, &search->offers.items[i], version) && download(search, &search->offers.items[i]))
                return &search->offers.items[i];
    }
    VECTOR_SORT(&search->offers, newest_first);
    VECTOR_EACH (offer, &search->offers)
        if (!step->cause && !is_version(search, offer, version) && download(search, offer))
            return offer;
    AUTO_FREE char *why = strlist_join(&search->troubles, "; ");
    if (!step->cause && !search->wants_upstream) {
        strlist_add_all(&step->excerpt, &search->excerpt);
        rebuild_step_fail(step, OBSTACLE_NO_SOURCE, "no source of it can be had from apt's archives: %s",
                          *why ? why : "none lists it");
    }
    return NULL;
}

char *debian_fetch(RebuildUnit *unit, const char *name, const char *version, const char *folder)
{
    AUTO(search_free) AptSearch search = {unit, name, .folder = folder};
    apt_archives_read(&search.archives);
    const AptOffer *offer = search_archives(&search, version);
    return offer ? xstrdup(offer->version) : NULL;
}

char *debian_fetch_upstream(RebuildUnit *unit, const char *name, const char *version, char **found)
{
    AUTO_FREE char *folder = unit_folder(unit, "upstream");
    AUTO(search_free) AptSearch search = {unit, name, folder, .wants_upstream = true};
    AUTO(apt_archives_free) AptArchives users = {0};
    apt_archives_read(&users);
    apt_archives_add_suite(&search.archives, &users, NULL);
    for (size_t i = 0; i < COUNT_OF(LATER_SUITES); i++)
        apt_archives_add_suite(&search.archives, &users, LATER_SUITES[i]);
    const AptOffer *offer = folder ? search_archives(&search, version) : NULL;
    AUTO_STRLIST tarballs = offer ? directory_matches(folder, "*.orig.tar.*") : (StrList){0};
    if (!tarballs.count)
        return NULL;
    *found = upstream_version(offer->version);
    return xstrdup(tarballs.items[0]);
}
