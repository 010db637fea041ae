/* The small files of /sys. Functions return 0 or a negative errno, which may be a driver's. */
#ifndef HWCTL_SYSFS_H
#define HWCTL_SYSFS_H

#include "common/macros.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define SYSFS_CPU_FOLDER "devices/system/cpu"

struct sysfs_path {
    char text[PATH_MAX];
};

struct sysfs_text {
    char text[4096 + 1]; /* a file holds at most a page */
};

/* Returns `path->text`. A path that is too long becomes empty, which names no file. */
const char *sysfs_path(struct sysfs_path *path, const char *format, ...) PRINTF_LIKE(2, 3);

bool sysfs_exists(const char *folder, const char *name);

/* Leaves out the white space at the end. On failure the text is empty. */
int sysfs_read(const char *folder, const char *name, struct sysfs_text *contents);

/* -EBADMSG if the file holds something else. */
int sysfs_read_number(const char *folder, const char *name, int64_t *value);
int sysfs_read_u32(const char *folder, const char *name, uint32_t *value);

/* On failure the set is empty. */
int sysfs_read_cpus(const char *folder, const char *name, cpu_set_t *cpus);

/* Never creates the file. */
int sysfs_write_u32(const char *folder, const char *name, uint32_t value);

#endif
