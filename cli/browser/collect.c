/* eoffload fps collect */
#include "cli/browser/fps.h"
#include "cli/browser/plan.h"
#include "cli/browser/rig.h"
#include "cli/command.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/progress.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>

struct collection {
    const char *pages_folder;
    const char *output;
    const char *touch;
    const char *program;
    char **flags;
    struct plan_rates rates;
    uint64_t per_page;
    double seconds;
    double minutes;

    struct placement placement;
    struct fps_samples samples;
    json_t *page_names;
    struct rig rig;
    uint64_t start_ns;
    size_t taken; /* in this run */
    size_t pages_failed;
};

static size_t count_done(const struct collection *collection, const char *name)
{
    int page = fps_samples_find_page(&collection->samples, name);
    size_t count = 0;
    for (size_t i = 0; page >= 0 && i < collection->samples.count; i++)
        count += collection->samples.items[i].page == (size_t)page;
    return (size_t)MIN(count, collection->per_page);
}

static size_t count_left(const struct collection *collection)
{
    size_t left = 0;
    size_t i;
    const json_t *name;
    json_array_foreach (collection->page_names, i, name)
        left += (size_t)collection->per_page - count_done(collection, json_string_value(name));
    return left;
}

static double elapsed_minutes(const struct collection *collection)
{
    return clock_seconds(clock_now_ns() - collection->start_ns) / 60;
}

static bool must_stop(const struct collection *collection)
{
    return browser_interrupted() || elapsed_minutes(collection) > collection->minutes;
}

static void show_sample(const struct collection *collection, const char *name,
                        const struct fps_sample *sample)
{
    progress_start("%.0f FPS for a %s at %.0f px/s, %s at %u MHz, on %s", sample->fps,
                   fps_gesture_names[sample->gesture], sample->rate_px_s,
                   collection->placement.machine.clusters[sample->setting.cluster].name,
                   sample->setting.khz / 1000, name);
    progress_step();
}

static int take_samples(struct collection *collection, const char *name, struct error *error)
{
    for (size_t i = count_done(collection, name); i < collection->per_page; i++) {
        if (must_stop(collection))
            break;
        struct fps_sample sample =
            plan_sample(&collection->placement.machine, &collection->rates, name, i);
        sample.page = (size_t)fps_samples_find_page(&collection->samples, name);
        int status = rig_measure(&collection->rig, &sample, collection->seconds, error);
        if (status == 0)
            status = fps_samples_record(&collection->samples, collection->output, &sample, error);
        if (status < 0)
            return status;
        collection->taken++;
        show_sample(collection, name, &sample);
    }
    return 0;
}

static int collect_page(struct collection *collection, const char *name, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s", collection->pages_folder, name);
    json_auto_t *features = NULL;
    int status = path ? browser_examine(&collection->rig.browser, path, &features, error)
                      : error_set(error, -ENOMEM, "out of memory");
    if (status < 0 && status != -EPIPE) {
        log_warn("%s; passing over it", error->message);
        collection->pages_failed++;
        return 0;
    }
    if (status == 0 && fps_samples_find_page(&collection->samples, name) < 0)
        status = fps_samples_record_page(&collection->samples, collection->output, name, features,
                                         error);
    return status < 0 ? status : take_samples(collection, name, error);
}

static int collect_pages(struct collection *collection, struct error *error)
{
    PROGRESS_STEPS(count_left(collection));
    progress_start("Starting %s", collection->program);
    int status = rig_open(&collection->rig, &collection->placement, collection->touch,
                          collection->program, collection->flags, error);
    for (size_t i = 0; i < json_array_size(collection->page_names) && status == 0; i++) {
        const char *name = json_string_value(json_array_get(collection->page_names, i));
        if (count_done(collection, name) < collection->per_page && !must_stop(collection))
            status = collect_page(collection, name, error);
    }
    rig_close(&collection->rig);
    progress_stop();
    return status;
}

/* `*lock_fd` keeps a second collection out of the folder. */
static int resume(struct collection *collection, int *lock_fd, struct error *error)
{
    const char *output = collection->output;
    int status = file_make_directories(output, 0777);
    if (status == 0 && (*lock_fd = open(output, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        status = -errno;
    if (status < 0)
        return error_set(error, status, "cannot use the folder \"%s\": %s", output,
                         strerror(-status));
    if (flock(*lock_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(error, -EBUSY, "another collection is writing to \"%s\"", output);
    struct fps_samples *samples = &collection->samples;
    status = fps_samples_read(samples, output, error);
    if (status < 0 && status != -ENOENT)
        return status;
    if (samples->has_notes && count_left(collection) > 0)
        return error_set(error, -EEXIST,
                         "the tables in \"%s\" have columns of your own, which going on would "
                         "drop; keep a copy, and remove them",
                         output);
    const char *machine = collection->placement.machine.name;
    if (samples->page_count > 0 && strcmp(samples->machine, machine) != 0)
        return error_set(error, -EXDEV,
                         "\"%s\" has samples of another machine (%s); choose another folder",
                         output, samples->machine);
    memcpy(samples->machine, machine, sizeof samples->machine);
    return 0;
}

static int collect(struct collection *collection, const struct settings *settings,
                   struct error *error)
{
    collection->start_ns = clock_now_ns();
    collection->page_names = plan_list_pages(collection->pages_folder, error);
    if (!collection->page_names)
        return -EINVAL;
    if (collection->per_page > FPS_MOST_SAMPLES / json_array_size(collection->page_names))
        return error_set(error, -E2BIG, "that would be more than %d samples", FPS_MOST_SAMPLES);
    AUTO_CLOSE int lock_fd = -1;
    int status = placement_open(&collection->placement, settings, error);
    if (status == 0)
        status = placement_check(&collection->placement, error);
    if (status == 0)
        status = resume(collection, &lock_fd, error);
    return status == 0 && count_left(collection) > 0 ? collect_pages(collection, error) : status;
}

static int print_outcome(const struct collection *collection, bool json)
{
    const struct fps_samples *samples = &collection->samples;
    size_t left = count_left(collection);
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
    struct settings *settings = fps_load_settings();
    if (!settings)
        return STATUS_FAILED;
    struct error error;
    int status = collect(collection, settings, &error) < 0 ? command_fail("%s", error.message)
                                                           : print_outcome(collection, json);
    placement_close(&collection->placement);
    fps_samples_clear(&collection->samples);
    json_decref(collection->page_names);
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
