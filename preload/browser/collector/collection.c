#include "preload/browser/collector/collection.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/progress.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

static size_t count_done(const struct collection *collection, const char *name)
{
    int page = fps_samples_find_page(&collection->samples, name);
    size_t count = 0;
    for (size_t i = 0; page >= 0 && i < collection->samples.count; i++)
        count += collection->samples.items[i].page == (size_t)page;
    return (size_t)MIN(count, collection->per_page);
}

size_t collection_samples_left(const struct collection *collection)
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
    PROGRESS_STEPS(collection_samples_left(collection));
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
    if (samples->has_notes && collection_samples_left(collection) > 0)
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

int collection_run(struct collection *collection, const struct settings *settings,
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
    return status == 0 && collection_samples_left(collection) > 0 ? collect_pages(collection, error)
                                                                  : status;
}

void collection_clear(struct collection *collection)
{
    placement_close(&collection->placement);
    fps_samples_clear(&collection->samples);
    json_decref(TAKE(collection->page_names));
}
