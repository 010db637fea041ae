/* Folders that someone less trusted has had the use of: no link is ever followed. */
#ifndef RPCD_TREE_H
#define RPCD_TREE_H

#include <stdbool.h>
#include <sys/stat.h>

struct tree_entry {
    struct stat status; /* of a folder, from before its contents were visited */
    unsigned depth;     /* 0 for what lies in the top folder */
};

/* Returns whether to remove the entry. A folder comes after its contents, and goes only if empty.
 */
typedef bool tree_visitor(void *context, const struct tree_entry *entry);

/* All do what they can. `path` is relative to the folder `parent`, or to AT_FDCWD. */
void tree_walk(int parent, const char *path, tree_visitor *visit, void *context);
void tree_empty(int parent, const char *path);
void tree_remove(int parent, const char *path);

#endif
