#include "preload/browser/collector/plan.h"

#include "common/log.h"
#include "common/random.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <string.h>

int plan_parse_rates(const char *text, struct plan_rates *rates)
{
    AUTO_FREE char *copy = strdup(text);
    rates->count = 0;
    for (char *rest = copy; rest;) {
        uint64_t rate;
        if (rates->count == ARRAY_SIZE(rates->px_s) ||
            text_parse_unsigned(text_trim(strsep(&rest, ",")), &rate) < 0 || rate < 50 ||
            rate > 10000)
            return -EINVAL;
        rates->px_s[rates->count++] = (double)rate;
    }
    return rates->count ? 0 : -EINVAL;
}

static void add_page(json_t *names, const char *folder, const char *entry)
{
    const char *ending = strrchr(entry, '.');
    bool is_html = ending && (text_same_name(ending, ".html") || text_same_name(ending, ".htm"));
    AUTO_FREE char *index = text_format("%s/%s/index.html", folder, entry);
    if (entry[0] == '.' || !index)
        return;
    bool is_site = access(index, F_OK) == 0;
    if ((is_site || is_html) &&
        json_array_append_new(names, json_sprintf("%s%s", entry, is_site ? "/index.html" : "")) < 0)
        log_warn("passing over \"%s\", whose name is not UTF-8", entry);
}

json_t *plan_list_pages(const char *folder, struct error *error)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        error_format(error, "cannot read the folder \"%s\": %s", folder, strerror(errno));
        return NULL;
    }
    json_auto_t *names = json_array();
    for (int i = 0; i < count; i++) {
        add_page(names, folder, entries[i]->d_name);
        free(entries[i]);
    }
    if (json_array_size(names) == 0)
        error_format(error, "\"%s\" has no .html file, and no subfolder with an index.html",
                     folder);
    else if (json_array_size(names) > FPS_MOST_PAGES)
        error_format(error, "\"%s\" has more than %d pages", folder, FPS_MOST_PAGES);
    else
        return TAKE(names);
    return NULL;
}

/* Steps of an irrational size never bunch up. */
static size_t spread(uint64_t *seed, size_t turn, double step, size_t count)
{
    return (size_t)(fmod(random_unit(seed) + (double)turn * step, 1) * (double)count);
}

struct fps_sample plan_sample(const struct fps_machine *machine, const struct plan_rates *rates,
                              const char *page_name, size_t index)
{
    size_t turn = index / FPS_GESTURE_COUNT;
    turn = turn % 8 == 7 ? turn / 8 * 7 + 2 : turn - turn / 8;
    uint64_t seed = index % FPS_GESTURE_COUNT;
    for (const char *letter = page_name; *letter; letter++)
        seed = random_next(&seed) + (unsigned char)*letter;
    struct fps_sample sample = {.gesture = (enum fps_gesture)(index % FPS_GESTURE_COUNT)};
    sample.setting = machine->settings[spread(&seed, turn, 0.6180339887, machine->setting_count)];
    sample.rate_px_s = rates->px_s[spread(&seed, turn, 0.4142135624, rates->count)];
    return sample;
}
