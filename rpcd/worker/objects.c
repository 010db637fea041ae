#include "rpcd/worker/objects.h"

#include "rpcd/worker/allocate.h"

#include <stdlib.h>

void *object_new(enum object_kind kind, size_t size, void (*destroy)(void *object))
{
    struct object *object = allocate(1, size);
    *object = (struct object){.kind = kind, .references = 1, .destroy = destroy};
    return object;
}

void *object_retain(void *object)
{
    ((struct object *)object)->references++;
    return object;
}

void object_release(void *object)
{
    struct object *header = object;
    if (!header || --header->references > 0)
        return;
    header->destroy(object);
    free(object);
}

static size_t bucket_count(const struct object_table *table)
{
    return table->buckets ? (size_t)1 << table->bits : 0;
}

static struct object **bucket_of(const struct object_table *table, uint64_t id)
{
    return &table->buckets[id * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table->bits)];
}

static void insert(struct object_table *table, struct object *object)
{
    struct object **bucket = bucket_of(table, object->id);
    object->next = *bucket;
    *bucket = object;
}

static void grow(struct object_table *table)
{
    struct object_table old = *table;
    table->bits = old.buckets ? old.bits + 1 : 6;
    table->buckets = allocate((size_t)1 << table->bits, sizeof *table->buckets);
    for (size_t i = 0; i < bucket_count(&old); i++) {
        for (struct object *object = old.buckets[i], *next; object; object = next) {
            next = object->next;
            insert(table, object);
        }
    }
    free(old.buckets);
}

void object_table_add(struct object_table *table, uint64_t id, void *object)
{
    if (table->count == bucket_count(table))
        grow(table);
    struct object *header = object;
    header->id = id;
    header->serial = ++table->serials;
    insert(table, header);
    table->count++;
}

static struct object **link_to(const struct object_table *table, uint64_t id)
{
    struct object **link = bucket_of(table, id);
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

struct object *object_table_find(const struct object_table *table, uint64_t id)
{
    return table->buckets ? *link_to(table, id) : NULL;
}

void object_table_remove(struct object_table *table, uint64_t id)
{
    struct object *object = object_table_find(table, id);
    if (!object)
        return;
    *link_to(table, id) = object->next;
    table->count--;
    object_release(object);
}

void object_table_visit(const struct object_table *table, void (*visit)(struct object *object))
{
    for (size_t i = 0; i < bucket_count(table); i++) {
        for (struct object *object = table->buckets[i]; object; object = object->next)
            visit(object);
    }
}

static void remove_all(struct object_table *table, bool only_data)
{
    for (size_t i = 0; i < bucket_count(table); i++) {
        for (struct object *object = table->buckets[i], *next; object; object = next) {
            next = object->next;
            if (!only_data || object->kind == OBJECT_MEMORY || object->kind == OBJECT_MEMO)
                object_table_remove(table, object->id);
        }
    }
}

/* Data first: PoCL releases no program while it builds another. */
void object_table_clear(struct object_table *table)
{
    remove_all(table, true);
    remove_all(table, false);
    free(table->buckets);
    *table = (struct object_table){0};
}
