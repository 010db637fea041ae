/* Maps that are reads into host memory, so that they cost only the bytes that they show. These take
 * the context's lock. */
#ifndef PRELOAD_OPENCL_ENGINE_MAPPINGS_H
#define PRELOAD_OPENCL_ENGINE_MAPPINGS_H

#include "common/list.h"
#include "preload/opencl/api/command.h"

struct job;
struct memory;

struct mapping {
    struct list link;
    struct memory *memory;
    cl_map_flags flags;
    struct command read;
};

/* How an image lies in the host memory that its maps show. The slice pitch is 0 unless it has
 * slices or layers. */
struct pitches {
    size_t row;
    size_t slice;
};

/* `given` are the program's own, or zeros. */
struct pitches mappings_pitches(const struct shape *image, struct pitches given);

/* Points a valid read of `memory` at the place where its region appears: in `base`, which stands
 * for the whole root, or for NULL in memory of our own. Returns false without memory. */
bool mappings_aim(struct memory *memory, struct command *read, char *base, struct pitches pitches);

/* Takes over the malloc'd mapping. */
void mappings_add(struct mapping *mapping);

/* Hands over a mapping of the object at `pointer`, or returns NULL. */
struct mapping *mappings_take(struct memory *memory, const void *pointer);

cl_uint mappings_count(const struct memory *memory);

/* Returns a malloc'd array of the reads of the mappings that the job may outdate, or NULL. */
struct command *mappings_outdated_by(const struct job *job, size_t *count);

/* Once neither the program nor an unfinished job has the object. */
void mappings_forget(struct memory *memory);

#endif
