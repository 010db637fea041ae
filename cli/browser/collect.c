/* eoffload fps collect */
#include "cli/browser/fps.h"
#include "cli/child.h"
#include "cli/command.h"
#include "preload/browser/collector/collection.h"

#include <math.h>

static int print_outcome(const struct collection *collection, bool json)
{
    const struct fps_samples *samples = &collection->samples;
    size_t left = collection_samples_left(collection);
    int status = STATUS_DONE;
    if (json)
        status = command_print_json(
            stdout, json_pack("{sI sI sI sI}", "taken", (json_int_t)collection->taken, "samples",
                              (json_int_t)samples->count, "pages", (json_int_t)samples->page_count,
                              "left", (json_int_t)left));
    else
        printf("%s has %zu samples of %zu pages, %zu of them new.\n", collection->output,
               samples->count, samples->page_count, collection->taken);
    if (!json && left > 0)
        printf("%zu are left; run the same command to go on.\n", left);
    return browser_interrupted() || collection->pages_failed ? STATUS_FAILED : status;
}

static int run(struct collection *collection, bool json)
{
    if (child_preload("libeoffload-browser.so") < 0)
        return STATUS_FAILED;
    struct settings *settings = fps_load_settings(collection->program);
    if (!settings)
        return STATUS_FAILED;
    struct error error;
    int status = collection_run(collection, settings, &error) < 0
                     ? command_fail("%s", error.message)
                     : print_outcome(collection, json);
    collection_clear(collection);
    settings_free(settings);
    return status;
}

int fps_collect_main(int argc, char **argv)
{
    const char *virtual_touch = getenv("VIRTUAL_TOUCH_SOCKET");
    struct collection collection = {.touch = virtual_touch ? virtual_touch : "/dev/uinput",
                                    .program = DEFAULT_BROWSER,
                                    .per_page = 64,
                                    .seconds = 1,
                                    .minutes = INFINITY};
    const char *rates = "150,300,500,750,1000,1400,1900,2500";
    bool json = false;
    const struct flag flags[] = {
        {"per-page", "N", "samples on each page (64)", .count = &collection.per_page},
        {"rates", "LIST", "pixels a second (eight, from 150 to 2500)", .text = &rates},
        {"seconds", "S", "the length of a gesture (1)", .number = &collection.seconds},
        {"minutes", "M", "stop after this long", .number = &collection.minutes},
        {"touch", "PATH", "/dev/uinput, or an Xorg inputtest socket", .text = &collection.touch},
        {"browser", "PROGRAM", "the Chromium to run (" DEFAULT_BROWSER ")",
         .text = &collection.program},
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        "eoffload fps collect",
        "PAGES SAMPLES [-- CHROMIUM-FLAG...]",
        "Scrolls and pinches each page in the folder PAGES, at various rates and settings, and "
        "keeps\n"
        "the measured FPS in the folder SAMPLES. Run it again to go on where it stopped.",
        flags,
        .least_operands = 2,
        .most_operands = -1};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    if (plan_parse_rates(rates, &collection.rates) < 0)
        return options_wrong_call(&options,
                                  "--rates \"%s\" is not a list of up to 32 whole numbers "
                                  "from 50 to 10000",
                                  rates);
    if (collection.per_page == 0 || collection.minutes <= 0)
        return options_wrong_call(&options, "--per-page and --minutes must be above 0");
    if (collection.seconds < 0.2 || collection.seconds > 60)
        return options_wrong_call(&options, "--seconds %g is not from 0.2 to 60",
                                  collection.seconds);
    collection.pages_folder = argv[0];
    collection.output = argv[1];
    collection.flags = argv + 2;
    return run(&collection, json);
}
