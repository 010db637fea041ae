#include "common/table_summary.h"

#include "common/text.h"

#include <math.h>
#include <string.h>

#define MOST_SUMMARIES 8
#define MOST_COLUMNS_TRIED 16

/* The rows above may have been rounded after they were added up. */
#define SLACK 1e-3

/* Nobody rounds a summary by more than this share of it. */
#define MOST_ROUNDING 0.05

/* With fewer rows above, or columns that agree, chance would do as well, so a label must help. */
#define FEWEST_ROWS 3
#define FEWEST_COLUMNS 2

struct column_sums {
    double sum, squares, least, most;
    size_t count;
};

/* Of the rows before number `rows`. */
struct sums {
    struct column_sums columns[MOST_COLUMNS_TRIED];
    int indexes[MOST_COLUMNS_TRIED];
    size_t column_count, rows;
};

bool table_is_summary_label(const char *text)
{
    static const char *const labels[] = {
        "total",      "totals",       "grand total", "sum",     "average", "averages", "avg",
        "mean",       "median",       "min",         "minimum", "max",     "maximum",  "sd",
        "stdev",      "stddev",       "std",         "std dev", "summe",   "gesamt",   "ergebnis",
        "mittelwert", "durchschnitt", "somme",       "moyenne", "suma",    "promedio", "totale",
        "totaal",     "gemiddelde",   "subtotal",    NULL};
    char word[16];
    size_t length = strlen(text);
    length -= length > 0 && strchr(":.", text[length - 1]);
    snprintf(word, sizeof word, "%.*s", (int)MIN(length, sizeof word), text);
    return text_find_name(labels, word) >= 0;
}

static bool has_summary_label(const struct table *table, size_t row)
{
    for (int column = 0; column < table_column_count(table); column++) {
        if (table_is_summary_label(table_text(table, row, column)))
            return true;
    }
    return false;
}

static void add_next_row(const struct table *table, struct sums *sums)
{
    for (size_t i = 0; i < sums->column_count; i++) {
        struct column_sums *column = &sums->columns[i];
        double value;
        if (table_number(table, sums->rows, sums->indexes[i], &value, NULL) < 0)
            continue;
        column->least = column->count ? fmin(column->least, value) : value;
        column->most = column->count ? fmax(column->most, value) : value;
        column->sum += value;
        column->squares += value * value;
        column->count++;
    }
    sums->rows++;
}

/* Half of the last digit that is shown. */
static double rounding_of(const char *text, double value)
{
    const char *end = text + strlen(text), *digits = end;
    while (digits > text && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    if (digits > text && strchr(".,", digits[-1]))
        return 0.5 * pow(10, (double)(digits - end));
    return value == floor(value) ? 0.5 : 0;
}

/* Of a sample, or of a population. */
static bool is_deviation(const struct column_sums *column, double value, double tolerance)
{
    double count = (double)column->count;
    double squares = fmax(column->squares - column->sum * column->sum / count, 0);
    return fabs(value - sqrt(squares / (count - 1))) <= tolerance ||
           fabs(value - sqrt(squares / count)) <= tolerance;
}

static bool is_summary(const struct table *table, size_t row, const struct sums *sums,
                       bool is_labelled)
{
    size_t agreeing = 0, others = 0;
    for (size_t i = 0; i < sums->column_count; i++) {
        const struct column_sums *column = &sums->columns[i];
        double value;
        if (column->count < 2 || table_number(table, row, sums->indexes[i], &value, NULL) < 0)
            continue;
        double rounding = fmin(rounding_of(table_text(table, row, sums->indexes[i]), value),
                               MOST_ROUNDING * fabs(value));
        double spread = column->most - column->least, mean = column->sum / (double)column->count;
        bool is_sum = value > column->most && fabs(value - column->sum) <= rounding + SLACK * value;
        bool is_mean = fabs(value - mean) <= rounding + SLACK * spread;
        bool is_moment = is_mean || is_deviation(column, value, rounding + SLACK * value);
        /* Any row is near the mean of a column that hardly varies. */
        if (is_sum || (is_moment && spread > 20 * rounding))
            agreeing++;
        else if (!is_mean)
            others++;
    }
    if (is_labelled)
        return agreeing > 0 && agreeing >= others;
    return sums->rows >= FEWEST_ROWS && agreeing >= FEWEST_COLUMNS && agreeing >= 2 * others;
}

static bool summaries_start_here(const struct table *table, const struct sums *sums)
{
    bool has_proof = false;
    for (size_t row = sums->rows; row < table_row_count(table); row++) {
        bool is_labelled = has_summary_label(table, row);
        bool agrees = is_summary(table, row, sums, is_labelled);
        if (!agrees && !is_labelled)
            return false;
        has_proof |= agrees;
    }
    return has_proof;
}

static struct sums start_sums(const struct table *table, size_t row)
{
    struct sums sums = {.rows = row};
    for (int column = 0; row < table_row_count(table) && column < table_column_count(table) &&
                         sums.column_count < MOST_COLUMNS_TRIED;
         column++) {
        if (table_number(table, row, column, &(double){0}, NULL) == 0)
            sums.indexes[sums.column_count++] = column;
    }
    return sums;
}

bool table_starts_with_summary(const struct table *table)
{
    if (table_row_count(table) <= FEWEST_ROWS || !has_summary_label(table, 0))
        return false;
    struct sums sums = start_sums(table, 1);
    while (sums.rows < table_row_count(table))
        add_next_row(table, &sums);
    return is_summary(table, 0, &sums, true);
}

static bool ends_in_label(const struct table *table, size_t row)
{
    for (int column = 0; column < table_column_count(table); column++) {
        const char *text = table_text(table, row, column), *space = strrchr(text, ' ');
        const char *word = space ? space + 1 : text;
        if (*word > '9' && table_is_summary_label(word))
            return true;
    }
    return false;
}

static bool is_subtotal(const struct table *table, size_t row, const struct sums *sums)
{
    bool is_labelled = ends_in_label(table, row);
    return (is_labelled || !*table_text(table, row, 0)) &&
           is_summary(table, row, sums, is_labelled);
}

size_t table_find_subtotals(const struct table *table, size_t first, size_t *end)
{
    size_t rows = table_row_count(table), row = first;
    for (; row < rows; row++) {
        if (ends_in_label(table, row) || !*table_text(table, row, 0)) {
            struct sums sums = start_sums(table, first);
            while (sums.rows < row)
                add_next_row(table, &sums);
            for (*end = row; *end < rows && is_subtotal(table, *end, &sums);)
                ++*end;
            if (*end > row)
                return row;
            first = row + 1;
        }
    }
    return *end = rows;
}

size_t table_count_data_rows(const struct table *table)
{
    size_t rows = table_row_count(table);
    struct sums sums = start_sums(table, 0);
    while (sums.rows < rows &&
           !(rows - sums.rows <= MOST_SUMMARIES && summaries_start_here(table, &sums)))
        add_next_row(table, &sums);
    return sums.rows;
}
