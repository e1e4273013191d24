#include <math.h>

#include "report/rebuild.h"
#include "report/terminal.h"

/* In a log, the pause between lines doubles: from soon enough to reassure, up to less than a CI takes for a hang. */
#define SHORTEST_PAUSE 15
#define LONGEST_PAUSE 240

void rebuild_narration_pause(RebuildNarration *narration)
{
    if (narration->has_open_line)
        fputs(CLEAR_LINE, stderr);
    narration->has_open_line = false;
}

static void say(void *context, const char *sentence)
{
    rebuild_narration_pause(context);
    print_plain(stderr, "fpcc rebuild: %s\n", sentence);
}

static void show_progress(void *context, const char *label, double seconds, double left, size_t compiles)
{
    RebuildNarration *narration = context;
    bool redraws = terminal_redraws();
    if (seconds < narration->last_told)
        narration->last_told = 0;
    if (!redraws && seconds < narration->last_told + fmin(fmax(narration->last_told, SHORTEST_PAUSE), LONGEST_PAUSE))
        return;
    narration->last_told = seconds;
    rebuild_narration_pause(narration);
    print_styled(stderr, STYLE_DIM, "  %s, %d:%02d", label, (int)seconds / 60, (int)seconds % 60);
    if (compiles)
        print_styled(stderr, STYLE_DIM, ", %zu compile%s", compiles, plural(compiles));
    if (left > 0)
        print_styled(stderr, STYLE_DIM, ", about %d:%02d left", (int)left / 60, (int)left % 60);
    narration->has_open_line = redraws;
    if (!redraws)
        fputc('\n', stderr);
}

RebuildListener rebuild_narrator(RebuildNarration *narration)
{
    return (RebuildListener){say, show_progress, narration};
}
