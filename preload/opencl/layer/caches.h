/*
 * Programs' own caches of binaries. We cannot know the source of one that was cached without us, so
 * the program must build it once more, and then keep it whether we are there or not.
 */
#ifndef PRELOAD_OPENCL_LAYER_CACHES_H
#define PRELOAD_OPENCL_LAYER_CACHES_H

#include <stdbool.h>

/* Most keep a cache for each version of the driver, and so get a version of ours. */
const char *caches_version_suffix(void);

/* darktable keeps just one. When a binary is turned down, its next call gives that binary's source.
 */
bool caches_turn_down_unknown(void);

/* OpenCV deletes other versions' caches, and so gets a folder of ours. Call it before any build. */
void caches_keep_apart(void);

#endif
