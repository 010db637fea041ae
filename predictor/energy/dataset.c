#include "predictor/energy/dataset.h"

#include "common/array.h"
#include "common/numeral.h"
#include "common/table_summary.h"
#include "common/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define JIFFY_S 0.01
#define FEWEST_ROWS_SUMMED 3
#define MOST_SUMMARIES 8

const char *const energy_table_columns[] = {"duration_s", "joules", "app",   "version",
                                            "read",       "write",  "futex", NULL};

/* GreenMiner's other columns. "nice" is CPU time there, not the call of that name. */
static const char *const unused_columns[] = {"version",
                                             "user",
                                             "nice",
                                             "system",
                                             "idle",
                                             "iowait",
                                             "irq",
                                             "softirq",
                                             "tot_intrpt",
                                             "tot_process",
                                             "no_threads",
                                             "total_cpu",
                                             "virtual_mem_size",
                                             "resident_mem_size",
                                             "R*duration",
                                             "G*duration",
                                             "B*duration",
                                             "",
                                             NULL};

/* GreenMiner's columns for usage, which count where a table lacks the one with our own name. */
static const struct usage_column {
    const char *name;
    double unit;
    int feature;
    bool is_optional;
} usage_columns[] = {
    {"cpu_jiffy_user", JIFFY_S, ENERGY_CPU_SECONDS, false},
    {"cpu_jiffy_kernel", JIFFY_S, ENERGY_CPU_SECONDS, false},
    {"cpu_jiffy_user_childs", JIFFY_S, ENERGY_CPU_SECONDS, true},
    {"cpu_jiffy_kernel_childs", JIFFY_S, ENERGY_CPU_SECONDS, true},
    {"minor_fault", 1, ENERGY_MINOR_FAULTS, false},
    {"minor_fault_childs", 1, ENERGY_MINOR_FAULTS, true},
    {"major_fault", 1, ENERGY_MAJOR_FAULTS, false},
    {"major_fault_childs", 1, ENERGY_MAJOR_FAULTS, true},
    {"cntx", 1, ENERGY_CONTEXT_SWITCHES, false},
};

/* Other headings for our columns, such as "Energy (J)", with what their unit is in ours. */
static const struct alias {
    const char *name, *heading;
    double unit;
} aliases[] = {
    {"duration_s", "duration_sec", 1},   {"duration_s", "duration_seconds", 1},
    {"duration_s", "duration_ms", 1e-3}, {"duration_s", "duration_min", 60},
    {"duration_s", "time_s", 1},         {"duration_s", "time_ms", 1e-3},
    {"duration_s", "runtime_s", 1},      {"duration_s", "runtime_ms", 1e-3},
    {"joules", "joules_j", 1},           {"joules", "energy_j", 1},
    {"joules", "energy_joules", 1},      {"joules", "energy_kj", 1e3},
    {"joules", "energy_wh", 3600},       {"cpu_seconds", "cpu_s", 1},
    {"cpu_seconds", "cpu_seconds_s", 1}, {"cpu_seconds", "cpu_time_s", 1},
    {"cpu_seconds", "cpu_ms", 1e-3},     {"cpu_seconds", "cpu_time_ms", 1e-3},
    {"idle_watts", "idle_w", 1},         {"idle_watts", "idle_watts_w", 1},
    {"idle_watts", "idle_power_w", 1},
};

struct source {
    int column; /* negative if it is absent */
    double unit;
    bool is_count;
};

/* Where a table keeps what. */
struct layout {
    int app;
    struct source joules, seconds, idle_watts;
    struct {
        struct source source;
        int feature;
    } terms[TABLE_MOST_COLUMNS];
    size_t term_count;
    uint64_t groups, usage;
    bool switches_are_system_wide;
};

static const char *our_name(const char *heading)
{
    for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
        if (text_same_name(aliases[i].heading, heading))
            return aliases[i].name;
    }
    return heading;
}

/* The column with our own name comes first. */
static struct source find_source(const struct table *table, const char *name, struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(aliases) && table_find_column(table, name) < 0; i++) {
        const struct alias *alias = &aliases[i];
        if (strcmp(alias->name, name) == 0 && table_find_column(table, alias->heading) >= 0)
            return (struct source){.column = table_require_column(table, alias->heading, error),
                                   .unit = alias->unit};
    }
    return (struct source){.column = table_require_column(table, name, error), .unit = 1};
}

static int group_of_column(const char *name)
{
    if (text_find_name(unused_columns, name) >= 0)
        return -ENOENT;
    int feature = energy_feature_find(name);
    if (feature >= 0)
        return feature < ENERGY_GROUP_COUNT ? feature : -ENOENT;
    int group = energy_group_of(name);
    return group == ENERGY_UNKNOWN ? -ENOENT : group;
}

static int usage_of_column(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(usage_columns); i++) {
        if (text_same_name(usage_columns[i].name, name))
            return usage_columns[i].feature;
    }
    int feature = energy_feature_find(our_name(name));
    return feature >= ENERGY_GROUP_COUNT ? feature : -ENOENT;
}

static bool holds_figures(const char *name)
{
    static const char *const figures[] = {"duration_s", "joules", "idle_watts", NULL};
    return text_find_name(figures, our_name(name)) >= 0 || group_of_column(name) >= 0 ||
           usage_of_column(name) >= 0;
}

static bool is_number(const struct table *table, size_t row, int column)
{
    return numeral_marks(table_text(table, row, column)) != 0;
}

/* Whether the cell is blank, or a word like "Average", and unlike any in the first `rows` rows. A
 * column that numbers the runs tells by any word, though a version may be called anything. */
static bool names_no_run(const struct table *table, size_t row, int column, size_t rows)
{
    const char *text = table_text(table, row, column);
    bool is_label = !*text || table_is_summary_label(text);
    if (!is_label && (is_number(table, row, column) ||
                      text_find_name(energy_table_columns, table_column_name(table, column)) >= 0))
        return false;
    for (size_t above = 0; above < rows; above++) {
        if (is_label ? text_same_name(table_text(table, above, column), text)
                     : !is_number(table, above, column))
            return false;
    }
    return true;
}

static size_t count_named_rows(const struct table *table, int column)
{
    size_t rows = table_row_count(table);
    for (size_t first = MAX(rows, FEWEST_ROWS_SUMMED + MOST_SUMMARIES) - MOST_SUMMARIES;
         column >= 0 && first < rows; first++) {
        size_t row = first;
        while (row < rows && names_no_run(table, row, column, first))
            row++;
        if (row == rows)
            return first;
    }
    return rows;
}

/* The table knows a summary by its numbers. One that was typed in, or not kept up to date, shows
 * only by what it has where the others have their names. */
static void drop_labelled_summaries(struct table *table)
{
    size_t rows = MIN(count_named_rows(table, table_find_column(table, "app")),
                      count_named_rows(table, table_find_column(table, "version")));
    if (!holds_figures(table_column_name(table, 0)))
        rows = MIN(rows, count_named_rows(table, 0));
    table_drop_summaries(table, rows);
}

int energy_table_read(const char *path, struct table **table, struct error *error)
{
    const char *headings[ARRAY_SIZE(energy_table_columns) + ARRAY_SIZE(aliases)] = {0};
    memcpy(headings, energy_table_columns, sizeof energy_table_columns);
    for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
        headings[ARRAY_SIZE(energy_table_columns) - 1 + i] = aliases[i].heading;
    int result = table_read(path, headings, table, error);
    if (result == 0)
        drop_labelled_summaries(*table);
    return result;
}

uint64_t energy_table_usage(const struct table *table)
{
    uint64_t usage = 0;
    for (int column = 0; column < table_column_count(table); column++) {
        int feature = usage_of_column(table_column_name(table, column));
        if (feature >= 0)
            usage |= ENERGY_BIT(feature);
    }
    return usage;
}

size_t energy_table_unknown_columns(const struct table *table, char *names, size_t size)
{
    size_t count = 0, length = 0;
    for (int column = 0; column < table_column_count(table); column++) {
        const char *name = table_column_name(table, column);
        if (holds_figures(name) || text_same_name(name, "app") ||
            text_find_name(unused_columns, name) >= 0)
            continue;
        if (length < size)
            length +=
                (size_t)snprintf(names + length, size - length, "%s%s", count ? ", " : "", name);
        count++;
    }
    return count;
}

static int add_term(struct layout *layout, const struct table *table, const char *name, int feature,
                    double unit, struct error *error)
{
    struct source source = find_source(table, name, error);
    if (source.column < 0)
        return source.column;
    source.unit *= unit;
    source.is_count = feature != ENERGY_CPU_SECONDS || unit == JIFFY_S;
    layout->terms[layout->term_count].source = source;
    layout->terms[layout->term_count++].feature = feature;
    return 0;
}

static int locate_usage(struct layout *layout, const struct table *table, int feature,
                        struct error *error)
{
    const char *name = energy_feature_name(feature);
    if (find_source(table, name, NULL).column != -ENOENT)
        return add_term(layout, table, name, feature, 1, error);
    layout->switches_are_system_wide |= feature == ENERGY_CONTEXT_SWITCHES;
    for (size_t i = 0; i < ARRAY_SIZE(usage_columns); i++) {
        const struct usage_column *part = &usage_columns[i];
        if (part->feature != feature ||
            (part->is_optional && table_find_column(table, part->name) < 0))
            continue;
        int result = add_term(layout, table, part->name, feature, part->unit, error);
        if (result == -ENOENT && error)
            error_format(error, "%s, nor \"%s\"", error->message, name);
        if (result < 0)
            return result;
    }
    return 0;
}

static int locate_features(struct layout *layout, const struct table *table, struct error *error)
{
    int result = 0;
    for (int column = 0; column < table_column_count(table) && result == 0; column++) {
        const char *name = table_column_name(table, column);
        int group = group_of_column(name);
        if (group >= 0) {
            layout->groups |= ENERGY_BIT(group);
            result = add_term(layout, table, name, group, 1, error);
        }
    }
    for (int feature = ENERGY_GROUP_COUNT; feature < ENERGY_FEATURE_COUNT && result == 0;
         feature++) {
        if (layout->usage & ENERGY_BIT(feature))
            result = locate_usage(layout, table, feature, error);
    }
    if (result == 0 && layout->term_count == 0)
        return error_set(error, -ENOENT,
                         "%s, line %zu: the header has no column named after a system call, such "
                         "as \"read\"",
                         table_path(table), table_header_line(table));
    return result;
}

static int locate(struct layout *layout, const struct table *table, bool needs_joules,
                  struct error *error)
{
    layout->app = table_find_column(table, "app");
    layout->idle_watts = find_source(table, "idle_watts", error);
    if (layout->idle_watts.column == -EINVAL)
        return -EINVAL;
    layout->joules =
        needs_joules ? find_source(table, "joules", error) : (struct source){.column = -ENOENT};
    if (needs_joules && layout->joules.column < 0)
        return layout->joules.column;
    layout->seconds = find_source(table, "duration_s", error);
    if (layout->seconds.column < 0)
        return layout->seconds.column;
    return locate_features(layout, table, error);
}

/* Leaves `*value` as it is where the column is absent. */
static int read_number(const struct table *table, size_t row, struct source source,
                       bool may_be_zero, double *value, struct error *error)
{
    if (source.column < 0)
        return 0;
    int result = source.is_count ? table_mean_count(table, row, source.column, value, error)
                                 : table_number(table, row, source.column, value, error);
    *value *= source.unit;
    if (result == 0 && (*value < (may_be_zero ? 0 : ENERGY_LEAST) || *value > ENERGY_MOST))
        return table_reject(table, row, source.column,
                            may_be_zero ? "a number from 0 to 1e15" : "a number from 1e-9 to 1e15",
                            error);
    return result;
}

static int read_row(const struct layout *layout, const struct table *table, size_t index,
                    struct energy_row *row, struct error *error)
{
    *row = (struct energy_row){
        .sample = {.usage = layout->usage,
                   .switches_are_system_wide = layout->switches_are_system_wide},
        .joules = NAN,
        .idle_watts = NAN,
        .line = table_row_line(table, index),
    };
    if (read_number(table, index, layout->joules, false, &row->joules, error) < 0 ||
        read_number(table, index, layout->seconds, false, &row->sample.seconds, error) < 0 ||
        read_number(table, index, layout->idle_watts, true, &row->idle_watts, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < layout->term_count; i++) {
        double value = 0;
        if (read_number(table, index, layout->terms[i].source, true, &value, error) < 0)
            return -EINVAL;
        row->sample.amounts[layout->terms[i].feature] += value;
    }
    return 0;
}

int energy_dataset_add_table(struct energy_dataset *dataset, const struct table *table,
                             uint64_t usage, bool needs_joules, struct error *error)
{
    AUTO_FREE struct layout *layout = calloc(1, sizeof *layout);
    if (!layout)
        return error_set(error, -ENOMEM, "out of memory");
    layout->usage = usage;
    int result = locate(layout, table, needs_joules, error);
    if (result < 0)
        return result;
    if (table_row_count(table) == 0)
        return error_set(error, -EINVAL, "%s, line %zu: there are no rows below the header",
                         table_path(table), table_header_line(table));
    if (table_row_count(table) > ENERGY_MOST_ROWS - dataset->count)
        return error_set(error, -EFBIG, "%s: its %zu rows pass the limit of %d in all",
                         table_path(table), table_row_count(table), ENERGY_MOST_ROWS);

    for (size_t index = 0; index < table_row_count(table); index++) {
        struct energy_row row;
        result = read_row(layout, table, index, &row, error);
        if (result < 0)
            return result;
        row.source = dataset->sources;
        const char *app =
            layout->app < 0 ? table_path(table) : table_text(table, index, layout->app);
        if (energy_dataset_add_row(dataset, row, app) < 0)
            return error_set(error, -ENOMEM, "out of memory");
    }
    dataset->groups |= layout->groups;
    dataset->sources++;
    return 0;
}

int energy_dataset_add_row(struct energy_dataset *dataset, struct energy_row row, const char *app)
{
    if (ARRAY_RESERVE(dataset->rows, dataset->capacity, dataset->count + 1) < 0)
        return -ENOMEM;
    row.app = strdup(app);
    if (!row.app)
        return -ENOMEM;
    dataset->rows[dataset->count++] = row;
    return 0;
}

void energy_dataset_clear(struct energy_dataset *dataset)
{
    for (size_t i = 0; i < dataset->count; i++)
        free(dataset->rows[i].app);
    free(dataset->rows);
    *dataset = (struct energy_dataset){0};
}
