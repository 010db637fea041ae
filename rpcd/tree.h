/* Removing folders that someone less trusted has had the use of: no link is ever followed. */
#ifndef RPCD_TREE_H
#define RPCD_TREE_H

/* Both do what they can. `path` is relative to the folder `parent`, or to AT_FDCWD. */
void tree_empty(int parent, const char *path);
void tree_remove(int parent, const char *path);

#endif
