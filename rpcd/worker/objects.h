/* The client's objects, by the names that it gave them. */
#ifndef RPCD_WORKER_OBJECTS_H
#define RPCD_WORKER_OBJECTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum object_kind {
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_MEMO
};

/* The first member of each kind's struct. */
struct object {
    enum object_kind kind;
    uint64_t id;
    uint64_t serial; /* never repeats, even if the client repeats an id */
    _Atomic unsigned references;
    void (*destroy)(void *object); /* releases what it holds, but does not free it */
    struct object *next;           /* in its bucket */
};

/* Returns a zeroed struct of `size` bytes with one reference. */
void *object_new(enum object_kind kind, size_t size, void (*destroy)(void *object));

/* Returns its argument. */
void *object_retain(void *object);

/* Accepts NULL. Contexts and programs may be released on any thread. */
void object_release(void *object);

/* Starts out zeroed. Not thread-safe. */
struct object_table {
    struct object **buckets;
    unsigned bits;
    size_t count;
    uint64_t serials;
};

/* Takes over the caller's reference. `id` must not be in the table. */
void object_table_add(struct object_table *table, uint64_t id, void *object);

/* Returns NULL if there is none. */
struct object *object_table_find(const struct object_table *table, uint64_t id);

/* Releases the table's reference, if there is one. */
void object_table_remove(struct object_table *table, uint64_t id);

void object_table_visit(const struct object_table *table, void (*visit)(struct object *object));
void object_table_clear(struct object_table *table);

#endif
