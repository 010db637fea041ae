/* Telling a table's rows of totals and averages from its data. */
#ifndef COMMON_TABLE_SUMMARY_H
#define COMMON_TABLE_SUMMARY_H

#include "common/table.h"

/* How many rows come before the summaries, which are known by their numbers under any label. */
size_t table_count_data_rows(const struct table *table);

/* Whether the first row sums up all the others, by both its label and its numbers. */
bool table_starts_with_summary(const struct table *table);

/* Returns the first row from `first` on that sums up a group of rows, by its numbers and by a label
 * such as "app Total" or a blank; or the count of rows. `*end` gets the row after all that sum up
 * that group. */
size_t table_find_subtotals(const struct table *table, size_t first, size_t *end);

/* Whether this is a word such as "Average" or "Summe". It proves little: a program may be so
 * called. */
bool table_is_summary_label(const char *text);

#endif
