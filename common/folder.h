/* Keeps a cache's folder within bounds. */
#ifndef COMMON_FOLDER_H
#define COMMON_FOLDER_H

#include <stddef.h>
#include <stdint.h>

/* Removes the files that were changed longest ago. It takes no lock: programs that trim at the same
 * time remove the same files. */
void folder_trim(const char *folder, uint64_t most_bytes, size_t most_files);

#endif
