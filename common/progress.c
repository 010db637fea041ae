#include "common/progress.h"

#include "common/clock.h"
#include "common/text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>

#define ERASE_LINE "\r\033[K"
/* Before this, a forecast would be mostly noise. */
#define FORECAST_AFTER_S 3

static struct {
    bool active, visible;
    char words[200];
    int percent;
    uint64_t start_ns;
    struct progress_steps *innermost;
} progress;

static double share_done(void)
{
    double share = 0;
    for (const struct progress_steps *steps = progress.innermost; steps; steps = steps->outer)
        share = MIN(((double)steps->done + share) / (double)MAX(steps->count, 1), 1);
    return share;
}

static void format_amount(double share, char *text, size_t size)
{
    double seconds = clock_seconds(clock_now_ns() - progress.start_ns);
    double left = seconds < FORECAST_AFTER_S || share == 0 ? 0 : seconds * (1 - share) / share;
    if (!progress.innermost)
        snprintf(text, size, "...");
    else if (left < 1)
        snprintf(text, size, "%d%%", progress.percent);
    else
        snprintf(text, size, "%d%%, %.0f %s left", progress.percent, left < 100 ? left : left / 60,
                 left < 100 ? "s" : "min");
}

static void draw(void)
{
    double share = share_done();
    int percent = (int)(100 * share);
    if (!progress.active || (progress.visible && percent == progress.percent))
        return;
    progress.visible = true;
    progress.percent = percent;

    char amount[40];
    format_amount(share, amount, sizeof amount);
    /* A line that wraps cannot be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int room = (window.ws_col ? window.ws_col : 80) - (int)strlen(amount) - 2;
    fprintf(stderr, ERASE_LINE "%.*s %s\r", MAX(room, 0), progress.words, amount);
}

void progress_start(const char *format, ...)
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || !terminal || strcmp(terminal, "dumb") == 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(progress.words, sizeof progress.words, format, arguments);
    va_end(arguments);
    text_make_printable(progress.words);

    if (!progress.active)
        progress.start_ns = clock_now_ns();
    progress.active = true;
    progress.visible = false;
    draw();
}

void progress_hide(void)
{
    if (!progress.visible)
        return;
    fputs(ERASE_LINE, stderr);
    progress.visible = false;
}

void progress_stop(void)
{
    progress_hide();
    progress.active = false;
}

void progress_enter(struct progress_steps *steps)
{
    steps->outer = progress.innermost;
    progress.innermost = steps;
    progress.visible &= steps->outer != NULL;
    draw();
}

void progress_leave(const struct progress_steps *steps)
{
    progress.innermost = steps->outer;
}

void progress_step(void)
{
    progress.innermost->done++;
    draw();
}
