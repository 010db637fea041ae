#include "cli/report/html.h"

#include "common/macros.h"

#include <math.h>

#define WIDTH 860.0
#define HEIGHT 170.0
#define LEFT 56.0
#define RIGHT 24.0
#define TOP 10.0
#define BOTTOM 26.0
#define THINNEST_BAR 1.5

static const char style[] =
    ":root{color-scheme:light dark;--a:#2f6fb5;--b:#d9822b;--line:#8885}"
    "body{font:15px/1.5 system-ui,sans-serif;max-width:900px;margin:2em auto;padding:0 1em}"
    "h2{margin-top:1.6em;border-bottom:1px solid var(--line)}h3{margin-bottom:0}"
    "table{border-collapse:collapse;width:100%}"
    "th,td{text-align:left;padding:.25em .8em .25em 0;border-bottom:1px solid var(--line);"
    "overflow-wrap:anywhere;vertical-align:top}"
    ".number{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}"
    "figure{margin:1em 0}svg{width:100%}svg text{fill:currentColor;font-size:12px}"
    "svg line{stroke:var(--line)}.s0{fill:var(--a);background:var(--a)}"
    ".s1{fill:var(--b);background:var(--b)}i{display:inline-block;width:.8em;height:.8em;margin:0 "
    ".3em 0 1em}"
    "td div{height:.9em;margin-top:.3em}";

void html_text(FILE *page, const char *before, const char *text, const char *after)
{
    fputs(before, page);
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
            fprintf(page, "&#%d;", *text);
        else
            fputc(*text, page);
    }
    fputs(after, page);
}

void html_begin(FILE *page, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';style-src "
          "'unsafe-inline'\">\n",
          page);
    html_text(page, "<title>", title, "</title>\n");
    fprintf(page, "<style>%s</style>\n", style);
    html_text(page, "<h1>", title, "</h1>\n");
}

void html_end(FILE *page)
{
    fputs("</html>\n", page);
}

/* 1, 2 or 5 times a power of ten, such that at most `most` of them reach `extent`. */
static double round_step(double extent, int most)
{
    double least = extent / most, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

/* Keeps a damaged report's numbers from breaking the drawing. */
static double bounded(double value)
{
    return fmin(fmax(value, 0), 1e15);
}

static double x_of(double seconds, double end_s)
{
    return LEFT + fmin(seconds / end_s, 1) * (WIDTH - LEFT - RIGHT);
}

static double y_of(double amount, double top)
{
    return HEIGHT - BOTTOM - amount / top * (HEIGHT - BOTTOM - TOP);
}

static void draw_axes(FILE *page, double end_s, double step, double top)
{
    for (int i = 0; i * step <= top * 1.001; i++)
        fprintf(page,
                "<line x1='%g' x2='%g' y1='%.1f' y2='%.1f'/><text x='%g' y='%.1f' "
                "text-anchor='end'>%g</text>\n",
                LEFT, WIDTH - RIGHT, y_of(i * step, top), y_of(i * step, top), LEFT - 6,
                y_of(i * step, top) + 4, i * step);
    double tick = round_step(end_s, 8);
    for (int i = 0; i * tick <= end_s; i++)
        fprintf(page, "<text x='%.1f' y='%g' text-anchor='middle'>%g s</text>\n",
                x_of(i * tick, end_s), HEIGHT - 8, i * tick);
}

static void draw_bar(FILE *page, const struct bar *bar, double end_s, double top)
{
    double start_s = bounded(bar->start_s), left = x_of(start_s, end_s), base = 0;
    double width = fmax(x_of(start_s + bounded(bar->seconds), end_s) - left, THINNEST_BAR);
    for (size_t series = 0; series < ARRAY_SIZE(bar->amounts); series++) {
        double amount = bounded(bar->amounts[series]), y = y_of(base + amount, top);
        if (amount > 0)
            fprintf(page,
                    "<rect class='s%zu' x='%.1f' y='%.1f' width='%.1f' height='%.1f'><title>%.4g "
                    "at %.4g s</title></rect>\n",
                    series, left, y, width, y_of(base, top) - y, amount, start_s);
        base += amount;
    }
}

void html_chart(FILE *page, const struct chart *chart)
{
    double highest = 1e-6, end_s = fmax(bounded(chart->end_s), 1e-3);
    for (size_t i = 0; i < chart->count; i++)
        highest =
            fmax(highest, bounded(chart->bars[i].amounts[0]) + bounded(chart->bars[i].amounts[1]));
    double step = round_step(highest, 4), top = ceil(highest / step) * step;

    html_text(page, "<figure><figcaption><b>", chart->title, "</b>");
    for (size_t series = 0; chart->series[1] && series < ARRAY_SIZE(chart->series); series++)
        fprintf(page, "<i class=s%zu></i>%s", series, chart->series[series]);
    fprintf(page, "</figcaption><svg viewBox='0 0 %g %g' role='img'", WIDTH, HEIGHT);
    html_text(page, " aria-label='", chart->title, "'>\n");
    draw_axes(page, end_s, step, top);
    for (size_t i = 0; i < chart->count; i++)
        draw_bar(page, &chart->bars[i], end_s, top);
    fputs("</svg></figure>\n", page);
}
