#include "common/table.h"

#include "common/array.h"
#include "common/file.h"
#include "common/log.h"
#include "common/numeral.h"
#include "common/table_summary.h"
#include "common/text.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#define SEPARATORS ",;\t| "
#define FORMULA_STARTS "=+-@\t\r"
#define HEADER_SEARCH_BYTES MIB

/* A row of the file that is not blank. */
struct record {
    uint32_t first_cell, cell_count, line;
};

struct records {
    char *text; /* all cells, each with a NUL after it */
    size_t text_size, text_capacity;
    uint32_t *cells; /* offsets in `text` */
    size_t cell_count, cell_capacity;
    struct record *items;
    size_t count, capacity;
};

struct table {
    char *path;
    char separator;
    struct records records; /* the rows only */
    struct record header;
    /* The decimal marks that numbers have proved to be in use, in each column and overall. */
    unsigned column_marks[TABLE_MOST_COLUMNS], marks;
};

static void records_clear(struct records *records)
{
    free(records->text);
    free(records->cells);
    free(records->items);
}

static const char *cell_text(const struct records *records, const struct record *record,
                             size_t cell)
{
    if (cell >= record->cell_count)
        return "";
    return records->text + records->cells[record->first_cell + cell];
}

/* Splitting text into records */

struct splitter {
    struct records *records;
    struct record open; /* its count leaves out empty cells at the end */
    char separator;
    int result;
};

static bool needs_apostrophe(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr(FORMULA_STARTS, *text);
}

static void on_cell(void *data, size_t size, void *context)
{
    struct splitter *splitter = context;
    struct records *records = splitter->records;
    if (splitter->result < 0 || (size == 0 && splitter->separator == ' '))
        return;
    size_t position = records->cell_count - splitter->open.first_cell;
    if (position >= TABLE_MOST_COLUMNS) {
        splitter->result = size > 0 ? -E2BIG : 0;
        return;
    }
    if (ARRAY_RESERVE(records->text, records->text_capacity, records->text_size + size + 1) < 0 ||
        ARRAY_RESERVE(records->cells, records->cell_capacity, records->cell_count + 1) < 0) {
        splitter->result = -ENOMEM;
        return;
    }
    char *text = records->text + records->text_size;
    if (size > 0)
        memcpy(text, data, size);
    text[size] = '\0';
    records->text_size += size + 1;
    text = text_trim(text);
    if (*text == '\'' && needs_apostrophe(text))
        text++;
    records->cells[records->cell_count++] = (uint32_t)(text - records->text);
    if (*text)
        splitter->open.cell_count = (uint32_t)position + 1;
}

static void on_record_end(UNUSED int terminator, void *context)
{
    struct splitter *splitter = context;
    struct records *records = splitter->records;
    if (splitter->result < 0)
        return;
    if (splitter->open.cell_count > 0) {
        splitter->result = ARRAY_RESERVE(records->items, records->capacity, records->count + 1);
        if (splitter->result < 0)
            return;
        records->items[records->count++] = splitter->open;
    }
    records->cell_count = splitter->open.first_cell + splitter->open.cell_count;
    splitter->open = (struct record){.first_cell = (uint32_t)records->cell_count};
}

static size_t line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    if (text[length] == '\r')
        length++;
    return length + (text[length] == '\n');
}

/* Returns 0, -ENOMEM, -E2BIG or, for an unclosed quote, -EILSEQ, with the line in `*failed_at`. */
static int split(const char *text, char separator, size_t most_records, struct records *records,
                 size_t *failed_at)
{
    struct splitter splitter = {.records = records, .separator = separator};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, MIB); /* libcsv grows a cell by this much at a time */
    for (uint32_t line = 1; *text && splitter.result == 0 && records->count < most_records;
         line++) {
        if (splitter.open.line == 0)
            splitter.open.line = line;
        size_t length = line_length(text);
        if (csv_parse(&parser, text, length, on_cell, on_record_end, &splitter) != length)
            splitter.result = -ENOMEM;
        text += length;
    }
    if (splitter.result == 0 && splitter.open.line != 0) {
        /* A line end closes the last record, unless a quote is open. */
        csv_parse(&parser, "\n", 1, on_cell, on_record_end, &splitter);
        if (splitter.result == 0 && splitter.open.line != 0)
            splitter.result = -EILSEQ;
    }
    csv_free(&parser);
    *failed_at = splitter.open.line;
    return splitter.result;
}

/* Finding the header */

static int find_cell(const struct records *records, const struct record *record, const char *name,
                     size_t from)
{
    for (size_t cell = from; cell < record->cell_count; cell++) {
        if (text_same_name(cell_text(records, record, cell), name))
            return (int)cell;
    }
    return -ENOENT;
}

struct candidate {
    size_t matches, cell_count, index;
    char separator;
};

static void consider_headers(const struct records *records, char separator,
                             const char *const *expected, struct candidate *best)
{
    for (size_t index = 0; index < records->count; index++) {
        const struct record *record = &records->items[index];
        size_t matches = 0;
        for (const char *const *name = expected; *name; name++)
            matches += find_cell(records, record, *name, 0) >= 0;
        /* Spaces would split any title into many cells, so they win no tie. */
        bool is_wider = record->cell_count > best->cell_count && separator != ' ';
        if (matches > best->matches || (matches == best->matches && is_wider))
            *best = (struct candidate){matches, record->cell_count, index, separator};
    }
}

static int find_header(const char *text, const char *const *expected, struct candidate *best)
{
    AUTO_FREE char *start = strndup(text, HEADER_SEARCH_BYTES);
    if (!start)
        return -ENOMEM;
    int failure = -ENOENT;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        struct records records = {0};
        size_t failed_at;
        int result = split(start, *separator, TABLE_MOST_TITLE_ROWS + 1, &records, &failed_at);
        if (result == -E2BIG || result == -ENOMEM)
            failure = result;
        consider_headers(&records, *separator, expected, best);
        records_clear(&records);
    }
    return best->matches > 0 ? 0 : failure;
}

/* Rows */

static bool is_row(const struct table *table, const struct record *record)
{
    const struct records *records = &table->records;
    const char *first = cell_text(records, record, 0);
    if (record->cell_count == 1 && (*first == '#' || strcmp(first, "```") == 0))
        return false;
    for (size_t cell = 0; cell < table->header.cell_count; cell++) {
        if (!text_same_name(cell_text(records, record, cell),
                            cell_text(records, &table->header, cell)))
            return true;
    }
    return false;
}

static void note_decimal_marks(struct table *table, const struct record *row)
{
    for (size_t cell = 0; cell < row->cell_count; cell++) {
        const char *text = cell_text(&table->records, row, cell);
        unsigned marks = strpbrk(text, ".,") ? numeral_marks(text) : 0;
        if (marks != NUMERAL_EITHER) {
            table->column_marks[cell] |= marks;
            table->marks |= marks;
        }
    }
}

static void warn_of_summary(const struct table *table, size_t row)
{
    log_warn("%s, line %zu: leaving this row out, as it sums up the others", table->path,
             table_row_line(table, row));
}

void table_drop_summaries(struct table *table, size_t first)
{
    for (size_t row = first; row < table->records.count; row++)
        warn_of_summary(table, row);
    table->records.count = MIN(table->records.count, first);
}

/* Returns whether there were any. */
static bool drop_subtotals(struct table *table)
{
    struct records *records = &table->records;
    size_t kept = 0;
    for (size_t first = 0, end; first < records->count; first = end) {
        size_t found = table_find_subtotals(table, first, &end);
        for (size_t row = found; row < end; row++)
            warn_of_summary(table, row);
        memmove(records->items + kept, records->items + first,
                (found - first) * sizeof *records->items);
        kept += found - first;
    }
    bool any = kept < records->count;
    records->count = kept;
    return any;
}

static int keep_rows(struct table *table, size_t header_index, struct error *error)
{
    struct records *records = &table->records;
    table->header = records->items[header_index];
    size_t kept = 0;
    for (size_t index = header_index + 1; index < records->count; index++) {
        struct record record = records->items[index];
        if (!is_row(table, &record))
            continue;
        if (record.cell_count > table->header.cell_count)
            return error_set(error, -EINVAL,
                             "%s, line %u, column %u: the header has only %u columns; put quotes "
                             "round a value that holds the separator",
                             table->path, record.line, record.cell_count, table->header.cell_count);
        note_decimal_marks(table, &record);
        records->items[kept++] = record;
    }
    records->count = kept;
    table_drop_summaries(table, table_count_data_rows(table));
    if (table_starts_with_summary(table)) {
        warn_of_summary(table, 0);
        memmove(records->items, records->items + 1, --records->count * sizeof *records->items);
    }
    /* A grand total leaves them out of its sum. */
    if (drop_subtotals(table))
        table_drop_summaries(table, table_count_data_rows(table));
    return 0;
}

static int explain(const char *path, int result, size_t line, struct error *error)
{
    if (result == -E2BIG)
        return error_set(error, result, "%s: a row has more than %d columns, which is the limit",
                         path, TABLE_MOST_COLUMNS);
    if (result == -EFBIG)
        return error_set(error, result, "%s is larger than %zu MiB, the limit for a table", path,
                         TABLE_MOST_BYTES / MIB);
    if (result == -EILSEQ && line > 0)
        return error_set(error, result, "%s, line %zu: a quote is never closed", path, line);
    if (result == -EILSEQ)
        return error_set(error, result, "%s is not text, or is UTF-16; save it as CSV in UTF-8",
                         path);
    return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
}

static int fill(struct table *table, char *text, const char *const *expected, struct error *error)
{
    if (!*text_trim(text))
        return error_set(error, -EINVAL, "%s is empty", table->path);
    struct candidate header = {0};
    int result = find_header(text, expected, &header);
    if (result == -ENOENT)
        return error_set(error, -EINVAL,
                         "%s, line 1: neither this nor the next %d rows are a header with the "
                         "column \"%s\"",
                         table->path, TABLE_MOST_TITLE_ROWS, expected[0]);
    if (result < 0)
        return explain(table->path, result, 0, error);
    size_t line;
    table->separator = header.separator;
    result = split(text, header.separator, SIZE_MAX, &table->records, &line);
    if (result < 0 || table->records.count <= header.index)
        return explain(table->path, result, line, error);
    return keep_rows(table, header.index, error);
}

/* `text` has a NUL after its `size` bytes, and is changed. */
static int build(const char *path, char *text, size_t size, const char *const *expected,
                 struct table **table, struct error *error)
{
    int result = text_accept_file(text, &size);
    if (result < 0)
        return explain(path, result, 0, error);
    struct table *built = calloc(1, sizeof *built);
    if (built)
        built->path = strdup(path);
    result = built && built->path ? fill(built, text, expected, error)
                                  : explain(path, -ENOMEM, 0, error);
    if (result < 0)
        table_free(built);
    else
        *table = built;
    return result;
}

int table_read(const char *path, const char *const *expected, struct table **table,
               struct error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int result = file_read(path, TABLE_MOST_BYTES, &text, &size);
    if (result < 0)
        return explain(path, result, 0, error);
    return build(path, text, size, expected, table, error);
}

int table_parse(const char *path, const void *data, size_t size, const char *const *expected,
                struct table **table, struct error *error)
{
    if (size > TABLE_MOST_BYTES)
        return explain(path, -EFBIG, 0, error);
    AUTO_FREE char *text = calloc(1, size + 1);
    if (!text)
        return explain(path, -ENOMEM, 0, error);
    memcpy(text, data, size);
    return build(path, text, size, expected, table, error);
}

void table_free(struct table *table)
{
    if (!table)
        return;
    records_clear(&table->records);
    free(table->path);
    free(table);
}

/* Looking things up */

const char *table_path(const struct table *table)
{
    return table->path;
}

size_t table_row_count(const struct table *table)
{
    return table->records.count;
}

int table_column_count(const struct table *table)
{
    return (int)table->header.cell_count;
}

const char *table_column_name(const struct table *table, int column)
{
    return cell_text(&table->records, &table->header, (size_t)column);
}

size_t table_header_line(const struct table *table)
{
    return table->header.line;
}

size_t table_row_line(const struct table *table, size_t row)
{
    return table->records.items[row].line;
}

int table_find_column(const struct table *table, const char *name)
{
    return find_cell(&table->records, &table->header, name, 0);
}

int table_require_column(const struct table *table, const char *name, struct error *error)
{
    int column = table_find_column(table, name);
    if (column < 0)
        return error_set(error, -ENOENT, "%s, line %u: the header has no column \"%s\"",
                         table->path, table->header.line, name);
    int twin = find_cell(&table->records, &table->header, name, (size_t)column + 1);
    if (twin >= 0)
        return error_set(error, -EINVAL, "%s, line %u: columns %d and %d are both called \"%s\"",
                         table->path, table->header.line, column + 1, twin + 1, name);
    return column;
}

const char *table_text(const struct table *table, size_t row, int column)
{
    return cell_text(&table->records, &table->records.items[row], (size_t)column);
}

/* The decimal mark for a number that reads differently with each, or NUMERAL_EITHER. */
static unsigned likely_mark(const struct table *table, int column, const char *text)
{
    if (table->column_marks[column])
        return table->column_marks[column];
    if (table->marks == NUMERAL_POINT || table->marks == NUMERAL_COMMA)
        return table->marks;
    if (strchr(text, '.'))
        return table->marks == 0 || table->separator == ',' ? NUMERAL_POINT : NUMERAL_EITHER;
    /* Spreadsheets turn to semicolons because the comma is their decimal mark. */
    return table->separator == ';' ? NUMERAL_COMMA : NUMERAL_EITHER;
}

static int reject_unclear(const struct table *table, size_t row, int column, struct error *error)
{
    return table_reject(table, row, column,
                        "clear: its mark may group thousands or start decimals; write it without "
                        "grouping, or add a decimal place",
                        error);
}

int table_number(const struct table *table, size_t row, int column, double *value,
                 struct error *error)
{
    const char *text = table_text(table, row, column);
    unsigned mark = strpbrk(text, ".,") ? numeral_marks(text) : NUMERAL_POINT;
    if (mark == NUMERAL_EITHER)
        mark = likely_mark(table, column, text);
    if (mark == NUMERAL_EITHER)
        return reject_unclear(table, row, column, error);
    if (mark == 0 || numeral_parse(text, mark, value) < 0)
        return table_reject(table, row, column, "a number", error);
    return 0;
}

int table_count(const struct table *table, size_t row, int column, double *value,
                struct error *error)
{
    const char *text = table_text(table, row, column), *mark = strpbrk(text, ".,");
    bool is_grouped = mark && !table->column_marks[column] && numeral_marks(text) == NUMERAL_EITHER;
    int result = is_grouped
                     ? numeral_parse(text, *mark == '.' ? NUMERAL_COMMA : NUMERAL_POINT, value)
                     : table_number(table, row, column, value, NULL);
    return result < 0 || *value < 0 ? table_reject(table, row, column, "a count", error) : 0;
}

int table_mean_count(const struct table *table, size_t row, int column, double *value,
                     struct error *error)
{
    const char *text = table_text(table, row, column), *mark = strpbrk(text, ".,");
    bool is_plain_csv = mark && *mark == '.' && table->separator == ',';
    if (mark && !is_plain_csv && table->marks == 0 && numeral_marks(text) == NUMERAL_EITHER)
        return reject_unclear(table, row, column, error);
    return table_number(table, row, column, value, error);
}

int table_reject(const struct table *table, size_t row, int column, const char *expected,
                 struct error *error)
{
    const char *text = table_text(table, row, column);
    return error_set(error, -EINVAL, "%s, line %zu, column %d (%.60s): \"%.*s\" is not %s",
                     table->path, table_row_line(table, row), column + 1,
                     table_column_name(table, column), (int)MIN(strcspn(text, "\r\n"), 60), text,
                     expected);
}

void table_write_text(FILE *stream, const char *text)
{
    bool guarded = needs_apostrophe(text);
    bool quoted = guarded || strpbrk(text, SEPARATORS "\"\r\n");
    fputs(guarded ? "\"'" : quoted ? "\"" : "", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    if (quoted)
        fputc('"', stream);
}
