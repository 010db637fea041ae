#include "predictor/fps/samples.h"

#include "common/array.h"
#include "common/file.h"
#include "common/json.h"
#include "common/numeral.h"
#include "common/table.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define VERSION 1

enum page_column {
    PAGE_VERSION,
    PAGE_MACHINE,
    PAGE_NAME,
    PAGE_COLUMN_COUNT
};

enum sample_column {
    SAMPLE_PAGE,
    SAMPLE_GESTURE,
    SAMPLE_RATE,
    SAMPLE_CLUSTER,
    SAMPLE_KHZ,
    SAMPLE_SPEED,
    SAMPLE_FPS,
    SAMPLE_COLUMN_COUNT
};

static const char *const page_columns[] = {"version", "machine", "page", NULL};
static const char *const sample_columns[] = {"page", "gesture", "rate_px_s", "cluster",
                                             "khz",  "speed",   "fps",       NULL};

void fps_samples_clear(struct fps_samples *samples)
{
    for (size_t i = 0; i < samples->page_count; i++) {
        free(samples->pages[i].name);
        json_decref(samples->pages[i].features);
    }
    free(samples->pages);
    free(samples->items);
    *samples = (struct fps_samples){0};
}

int fps_samples_find_page(const struct fps_samples *samples, const char *name)
{
    for (size_t i = 0; i < samples->page_count; i++) {
        if (strcmp(samples->pages[i].name, name) == 0)
            return (int)i;
    }
    return -ENOENT;
}

static int add_page(struct fps_samples *samples, const char *name, json_t *features,
                    struct error *error)
{
    if (samples->page_count == FPS_MOST_PAGES)
        return error_set(error, -E2BIG, "there are more than %d pages", FPS_MOST_PAGES);
    AUTO_FREE char *copy = strdup(name);
    if (!copy || !features ||
        ARRAY_RESERVE(samples->pages, samples->page_capacity, samples->page_count + 1) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    samples->pages[samples->page_count++] = (struct fps_page){TAKE(copy), json_incref(features)};
    return 0;
}

static int add_sample(struct fps_samples *samples, const struct fps_sample *sample,
                      struct error *error)
{
    if (samples->count == FPS_MOST_SAMPLES)
        return error_set(error, -E2BIG, "there are more than %d samples", FPS_MOST_SAMPLES);
    if (ARRAY_RESERVE(samples->items, samples->capacity, samples->count + 1) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    samples->items[samples->count++] = *sample;
    return 0;
}

/* Reading */

/* A column of the user's own: it has text, and not one number. */
static bool holds_notes(const struct table *table, int column)
{
    for (size_t row = 0; row < table_row_count(table); row++) {
        if (numeral_marks(table_text(table, row, column)))
            return false;
    }
    return true;
}

static int read_features(struct fps_samples *samples, const struct table *table, size_t row,
                         const int *columns, json_t *features, struct error *error)
{
    for (int column = 0; column < table_column_count(table); column++) {
        if (column == columns[PAGE_VERSION] || column == columns[PAGE_MACHINE] ||
            column == columns[PAGE_NAME] || !*table_text(table, row, column))
            continue;
        double count;
        if (table_count(table, row, column, &count, error) < 0) {
            if (!holds_notes(table, column))
                return -EINVAL;
            samples->has_notes = true;
            continue;
        }
        json_auto_t *heading = json_text(table_column_name(table, column));
        AUTO_FREE char *name = heading ? strdup(json_string_value(heading)) : NULL;
        for (char *letter = name; letter && *letter; letter++)
            *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
        if (json_object_set_new(features, name, json_real(count)) < 0)
            return error_set(error, -ENOMEM, "out of memory");
    }
    return 0;
}

static int read_page(struct fps_samples *samples, const struct table *table, size_t row,
                     const int *columns, struct error *error)
{
    double version;
    if (table_number(table, row, columns[PAGE_VERSION], &version, error) < 0 || version != VERSION)
        return table_reject(table, row, columns[PAGE_VERSION], "a version that this eoffload reads",
                            error);
    json_auto_t *label = json_text(table_text(table, row, columns[PAGE_MACHINE]));
    if (!label)
        return error_set(error, -ENOMEM, "out of memory");
    const char *machine = json_string_value(label);
    if (row == 0)
        snprintf(samples->machine, sizeof samples->machine, "%s", machine);
    if (strcmp(machine, samples->machine) != 0)
        return table_reject(table, row, columns[PAGE_MACHINE], "the first row's machine", error);
    const char *name = table_text(table, row, columns[PAGE_NAME]);
    if (fps_samples_find_page(samples, name) >= 0)
        return table_reject(table, row, columns[PAGE_NAME], "a page with only one row", error);
    json_auto_t *features = json_object();
    int status = read_features(samples, table, row, columns, features, error);
    return status < 0 ? status : add_page(samples, name, features, error);
}

static int read_sample(struct fps_samples *samples, const struct table *table, size_t row,
                       const int *columns, struct error *error)
{
    static const struct {
        double least, most;
        const char *expected;
    } limits[SAMPLE_COLUMN_COUNT] = {
        [SAMPLE_RATE] = {1, 1e6, "a rate from 1 to 1000000"},
        [SAMPLE_CLUSTER] = {0, FPS_MOST_CLUSTERS - 1, "a cluster's number"},
        [SAMPLE_KHZ] = {1, 1e8, "a frequency in kHz"},
        [SAMPLE_SPEED] = {1e-4, 1, "a speed above 0 and up to 1"},
        [SAMPLE_FPS] = {0, 1000, "a frame rate from 0 to 1000"},
    };
    samples->has_notes |= table_column_count(table) > SAMPLE_COLUMN_COUNT;
    int page = fps_samples_find_page(samples, table_text(table, row, columns[SAMPLE_PAGE]));
    if (page < 0)
        return table_reject(table, row, columns[SAMPLE_PAGE], "a page in pages.csv", error);
    int gesture =
        text_find_name(fps_gesture_names, table_text(table, row, columns[SAMPLE_GESTURE]));
    if (gesture < 0)
        return table_reject(table, row, columns[SAMPLE_GESTURE], "scroll or pinch", error);
    double values[SAMPLE_COLUMN_COUNT];
    for (int i = SAMPLE_RATE; i < SAMPLE_COLUMN_COUNT; i++) {
        if (table_number(table, row, columns[i], &values[i], error) < 0)
            return -EINVAL;
        bool must_be_whole = i == SAMPLE_CLUSTER || i == SAMPLE_KHZ;
        if (values[i] < limits[i].least || values[i] > limits[i].most ||
            (must_be_whole && values[i] != floor(values[i])))
            return table_reject(table, row, columns[i], limits[i].expected, error);
    }
    struct fps_sample sample = {.page = (size_t)page,
                                .gesture = (enum fps_gesture)gesture,
                                .rate_px_s = values[SAMPLE_RATE],
                                .setting = {.cluster = (size_t)values[SAMPLE_CLUSTER],
                                            .khz = (uint32_t)values[SAMPLE_KHZ],
                                            .speed = values[SAMPLE_SPEED]},
                                .fps = values[SAMPLE_FPS]};
    return add_sample(samples, &sample, error);
}

typedef int row_reader(struct fps_samples *samples, const struct table *table, size_t row,
                       const int *columns, struct error *error);

static int read_rows(struct fps_samples *samples, const char *path, const char *const *names,
                     row_reader *read_row, struct error *error)
{
    if (!path)
        return error_set(error, -ENOMEM, "out of memory");
    struct table *table = NULL;
    int status = table_read(path, names, &table, error);
    int columns[SAMPLE_COLUMN_COUNT];
    for (int i = 0; names[i] && status >= 0; i++) {
        columns[i] = table_require_column(table, names[i], error);
        status = columns[i] < 0 ? -EINVAL : 0;
    }
    for (size_t row = 0; status >= 0 && row < table_row_count(table); row++)
        status = read_row(samples, table, row, columns, error);
    table_free(table);
    return status;
}

int fps_samples_read(struct fps_samples *samples, const char *path, struct error *error)
{
    struct stat details;
    if (stat(path, &details) < 0)
        return error_set(error, -errno, "cannot read \"%s\": %s", path, strerror(errno));
    bool is_folder = S_ISDIR(details.st_mode);
    AUTO_FREE char *rows = is_folder ? text_format("%s/samples.csv", path) : strdup(path);
    AUTO_FREE char *copy = rows ? strdup(rows) : NULL;
    AUTO_FREE char *pages = copy ? text_format("%s/pages.csv", dirname(copy)) : NULL;
    int status = read_rows(samples, pages, page_columns, read_page, error);
    if (status == -ENOENT && rows && access(rows, F_OK) == 0)
        return -EINVAL;
    return status < 0 ? status : read_rows(samples, rows, sample_columns, read_sample, error);
}

/* Writing */

static void print_header(FILE *stream, const char *const *names)
{
    for (size_t i = 0; names[i]; i++)
        fprintf(stream, "%s%s", i ? "," : "", names[i]);
}

static void print_pages(FILE *stream, const struct fps_samples *samples)
{
    json_auto_t *all = json_object();
    for (size_t i = 0; i < samples->page_count; i++)
        json_object_update_missing(all, samples->pages[i].features);
    const char *name;
    json_t *count;
    print_header(stream, page_columns);
    json_object_foreach (all, name, count) {
        fputc(',', stream);
        table_write_text(stream, name);
    }
    for (size_t i = 0; i < samples->page_count; i++) {
        fprintf(stream, "\n%d,", VERSION);
        table_write_text(stream, samples->machine);
        fputc(',', stream);
        table_write_text(stream, samples->pages[i].name);
        json_object_foreach (all, name, count) {
            double value = json_number_at(samples->pages[i].features, name);
            fprintf(stream, value == 0 ? "," : ",%.0f", value);
        }
    }
    fputc('\n', stream);
}

static void print_samples(FILE *stream, const struct fps_samples *samples)
{
    print_header(stream, sample_columns);
    fputc('\n', stream);
    for (size_t i = 0; i < samples->count; i++) {
        const struct fps_sample *sample = &samples->items[i];
        table_write_text(stream, samples->pages[sample->page].name);
        fprintf(stream, ",%s,%.0f,%zu,%u,%.4f,%.1f\n", fps_gesture_names[sample->gesture],
                sample->rate_px_s, sample->setting.cluster, sample->setting.khz,
                sample->setting.speed, sample->fps);
    }
}

/* The file is written whole, since one that a spreadsheet has saved cannot be appended to. */
static int save(const struct fps_samples *samples, const char *folder, const char *name,
                void (*print)(FILE *, const struct fps_samples *), struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *stream = path ? open_memstream(&text, &size) : NULL;
    if (stream)
        print(stream, samples);
    int status = stream && fclose(stream) == 0 ? file_make_directories(folder, 0777) : -ENOMEM;
    if (status == 0)
        status = file_write_atomic(path, text, size, 0666);
    if (status < 0)
        return error_set(error, status, "cannot write %s in \"%s\": %s", name, folder,
                         strerror(-status));
    return 0;
}

int fps_samples_record_page(struct fps_samples *samples, const char *folder, const char *name,
                            json_t *features, struct error *error)
{
    int status = add_page(samples, name, features, error);
    return status < 0 ? status : save(samples, folder, "pages.csv", print_pages, error);
}

int fps_samples_record(struct fps_samples *samples, const char *folder,
                       const struct fps_sample *sample, struct error *error)
{
    int status = add_sample(samples, sample, error);
    return status < 0 ? status : save(samples, folder, "samples.csv", print_samples, error);
}
