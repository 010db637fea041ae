#include "predictor/energy/strace.h"

#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MOST_WORDS 32
#define SPACES " \t\r\v\f\xa0" /* the last is a no-break space, as Windows writes it */

enum title {
    TITLE_CALLS,
    TITLE_ERRORS,
    TITLE_SYSCALL
};

/* "% time" is two words, of which the second stands for the column. */
static const char *const titles[] = {"calls",      "errors",   "syscall", "time", "seconds",
                                     "usecs/call", "shortest", "longest", NULL};

/* The last words of a line: a program's output may run into the start of a header. */
struct words {
    char *items[MOST_WORDS];
    int count;
};

struct reader {
    const char *path;
    size_t line, tables;
    enum {
        OUTSIDE,
        AFTER_HEADER,
        IN_ROWS
    } place;
    int columns[MOST_WORDS], column_count; /* indexes in `titles` */
    int stamp_words;                       /* what a log puts before each line of this table */
    uint64_t total_before;                 /* of the tally, when this table began */
    struct energy_tally *tally;
    struct error *doubt, *error;
};

static void drop_words(struct words *words, int count)
{
    count = MIN(count, words->count);
    words->count -= count;
    memmove(words->items, words->items + count, (size_t)words->count * sizeof *words->items);
}

static struct words split_words(char *line)
{
    struct words words = {0};
    char *rest;
    for (char *word = strtok_r(line, SPACES, &rest); word; word = strtok_r(NULL, SPACES, &rest)) {
        if (words.count == MOST_WORDS)
            drop_words(&words, 1);
        words.items[words.count++] = word;
    }
    return words;
}

static int find_column(const struct reader *reader, int title)
{
    for (int column = 0; column < reader->column_count; column++) {
        if (reader->columns[column] == title)
            return column;
    }
    return -ENOENT;
}

static bool read_header(struct reader *reader, const struct words *words)
{
    reader->column_count = 0;
    for (int i = 0; i < words->count; i++) {
        int title = text_find_name(titles, words->items[i]);
        if (title >= 0)
            reader->columns[reader->column_count++] = title;
        else if (strcmp(words->items[i], "%") != 0)
            reader->column_count = 0;
    }
    return find_column(reader, TITLE_SYSCALL) >= 0;
}

static int count_final_dashes(const struct words *words)
{
    int first = words->count;
    while (first > 0 && !words->items[first - 1][strspn(words->items[first - 1], "-")])
        first--;
    return words->count - first;
}

/* What comes before the rule's dashes is a log's stamp, which may itself end in a dash. */
static int begin_table(struct reader *reader, const struct words *rule)
{
    int dashes = count_final_dashes(rule);
    while (dashes > 1 && strlen(rule->items[rule->count - dashes]) < 3)
        dashes--;
    reader->stamp_words = rule->count - dashes;
    if (dashes > 1 && dashes != reader->column_count)
        return error_set(reader->error, -EINVAL,
                         "%s, line %zu: %d columns are underlined but %d have a title that strace "
                         "uses; have strace write the summary to a file of its own with -o",
                         reader->path, reader->line, dashes, reader->column_count);
    if (find_column(reader, TITLE_CALLS) < 0)
        return error_set(reader->error, -EINVAL,
                         "%s, line %zu: the header has no column \"calls\"; add it to strace's -U",
                         reader->path, reader->line - 1);
    reader->place = IN_ROWS;
    reader->tables++;
    reader->total_before = reader->tally->total;
    return 0;
}

/* Which cells of the total are blank depends on strace's version, so any of them may be the sum. */
static bool read_total(struct reader *reader, const struct words *words)
{
    uint64_t sum = reader->tally->total - reader->total_before, value;
    bool is_total = false, agrees = sum == 0;
    for (int i = 0; i < words->count; i++) {
        is_total |= text_same_name(words->items[i], "total");
        agrees |= text_parse_unsigned(words->items[i], &value) == 0 && value == sum;
    }
    if (is_total && !agrees)
        error_format(reader->doubt,
                     "%s, line %zu: the rows add up to %" PRIu64 " calls, which is not this total",
                     reader->path, reader->line, sum);
    return is_total;
}

static int reject(const struct reader *reader, int column, const char *word, const char *expected)
{
    return error_set(reader->error, -EINVAL, "%s, line %zu, column %d (%s): \"%.60s\" is not %s",
                     reader->path, reader->line, column + 1, titles[reader->columns[column]], word,
                     expected);
}

static int read_row(struct reader *reader, const struct words *words)
{
    /* The errors cell is blank where there were none. */
    int blank = words->count == reader->column_count ? -1 : find_column(reader, TITLE_ERRORS);
    if (words->count + (blank >= 0) != reader->column_count)
        return error_set(reader->error, -EINVAL,
                         "%s, line %zu: this is no row of a table with %d columns", reader->path,
                         reader->line, reader->column_count);
    const char *name = "";
    uint64_t count = 0;
    for (int column = 0, next = 0; column < reader->column_count; column++) {
        if (column == blank)
            continue;
        const char *word = words->items[next++];
        if (reader->columns[column] == TITLE_SYSCALL)
            name = word;
        else if (reader->columns[column] == TITLE_CALLS && text_parse_unsigned(word, &count) < 0)
            return reject(reader, column, word, "a count");
    }
    int result = energy_tally_add(reader->tally, name, count);
    if (result == -EINVAL)
        return reject(reader, find_column(reader, TITLE_SYSCALL), name, "the name of a call");
    if (result == -ENOMEM)
        return error_set(reader->error, result, "out of memory");
    if (result < 0)
        return error_set(reader->error, result,
                         "%s, line %zu: the limits are %d names and %g calls", reader->path,
                         reader->line, ENERGY_MOST_CALL_NAMES, ENERGY_MOST);
    return 0;
}

static int read_line(struct reader *reader, char *line)
{
    struct words words = split_words(line);
    if (reader->place == AFTER_HEADER && count_final_dashes(&words) > 0)
        return begin_table(reader, &words);
    if (reader->place == IN_ROWS)
        drop_words(&words, reader->stamp_words);
    if (count_final_dashes(&words) == words.count)
        return 0;
    if (reader->place != IN_ROWS)
        reader->place = read_header(reader, &words) ? AFTER_HEADER : OUTSIDE;
    else if (read_total(reader, &words))
        reader->place = OUTSIDE;
    else
        return read_row(reader, &words);
    return 0;
}

int energy_strace_parse(const char *path, char *text, struct energy_tally *tally,
                        struct error *doubt, struct error *error)
{
    struct reader reader = {.path = path, .tally = tally, .doubt = doubt, .error = error};
    doubt->message[0] = '\0';
    for (char *line; (line = text_next_line(&text));) {
        reader.line++;
        int result = read_line(&reader, line);
        if (result < 0)
            return result;
    }
    if (reader.tables == 0)
        return error_set(error, -EINVAL,
                         "%s has no summary with the columns \"calls\" and \"syscall\"; make one "
                         "with strace -f -c -o FILE COMMAND",
                         path);
    if (reader.place == IN_ROWS)
        error_format(doubt, "%s, line %zu: the table has no total, so it may be cut short", path,
                     reader.line);
    return 0;
}
