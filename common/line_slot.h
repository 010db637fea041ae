/* One line of a file that others append to as well, which its owner may write again. Start from
 * zero. Not thread-safe. */
#ifndef COMMON_LINE_SLOT_H
#define COMMON_LINE_SLOT_H

#include <stdbool.h>
#include <sys/types.h>

struct line_slot {
    char *line; /* as it stands in the file, with blanks to grow into; NULL for none */
    off_t offset;
};

/*
 * Puts `text` in place of the slot's last. Blanks may come before or after it, but no line is left
 * empty. Only a regular file gets a text that is not `final`. Returns 0 or a negative errno.
 */
int line_slot_write(struct line_slot *slot, const char *path, const char *text, bool final);

#endif
