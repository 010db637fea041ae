/*
 * Tables as people save them: CSV with commas, semicolons, tabs, bars or spaces; any encoding that
 * keeps ASCII; any line ends; title rows above the header; blank, comment (#) and repeated header
 * rows below it; last rows of totals or averages; decimal points or commas, with or without digit
 * grouping.
 *
 * Functions that can fail return a negative errno and name the file, line and column in `error`.
 */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include "common/error.h"

#include <stdbool.h>

#define TABLE_MOST_BYTES (256 * MIB)
#define TABLE_MOST_COLUMNS 4096
#define TABLE_MOST_TITLE_ROWS 100

struct table;

/* The header is the row that holds most of the NULL-terminated names `expected`, and at least one.
 * That also settles the separator. A table may have no rows. */
int table_read(const char *path, const char *const *expected, struct table **table,
               struct error *error);

/* As table_read, on the bytes of a file called `path`. */
int table_parse(const char *path, const void *data, size_t size, const char *const *expected,
                struct table **table, struct error *error);

/* Leaves out the rows from `first` on, with a warning that calls each a summary. */
void table_drop_summaries(struct table *table, size_t first);

/* Accepts NULL. */
void table_free(struct table *table);

const char *table_path(const struct table *table);
size_t table_row_count(const struct table *table);
int table_column_count(const struct table *table);
const char *table_column_name(const struct table *table, int column);

/* Where the header and a row start in the file, counted from 1. */
size_t table_header_line(const struct table *table);
size_t table_row_line(const struct table *table, size_t row);

/* Returns the column's index or -ENOENT. Names are compared by text_same_name. */
int table_find_column(const struct table *table, const char *name);

/* The same with a message, and -EINVAL where two columns have the name. */
int table_require_column(const struct table *table, const char *name, struct error *error);

/* Trimmed bytes, not always UTF-8, that last as long as the table; "" where the row is short or
 * `column` negative. */
const char *table_text(const struct table *table, size_t row, int column);

/* A finite number. One such as 1,234 is read as the rest of its column, or else of the table,
 * implies, and is refused where that leaves doubt. Returns 0 or -EINVAL. */
int table_number(const struct table *table, size_t row, int column, double *value,
                 struct error *error);

/* A number that is not negative, where a mark that leaves doubt groups thousands. */
int table_count(const struct table *table, size_t row, int column, double *value,
                struct error *error);

/* As table_number, for a count that may be the mean of several. Counts are often grouped, so one
 * such as 25.527 is refused unless another number shows what the table's decimal mark is. */
int table_mean_count(const struct table *table, size_t row, int column, double *value,
                     struct error *error);

/* Says that the cell, which it quotes, is not `expected` ("a positive number"). Returns -EINVAL. */
int table_reject(const struct table *table, size_t row, int column, const char *expected,
                 struct error *error);

/* Writes one field without a separator, quoted as needed. What a spreadsheet would take for a
 * formula gets an apostrophe in front, which table_text takes off again. */
void table_write_text(FILE *stream, const char *text);

#endif
