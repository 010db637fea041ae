#include "preload/opencl/router/record.h"

#include "common/macros.h"

#include <pthread.h>
#include <stdint.h>

#define FIRST_BUCKETS 256

/* A chained hash table. It starts in static memory, so registering cannot fail. */
static struct registry {
    pthread_mutex_t lock;
    struct record **grown;
    size_t grown_size;
    size_t count;
    struct record *first[FIRST_BUCKETS];
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct record **buckets(void)
{
    return registry.grown ? registry.grown : registry.first;
}

static size_t bucket_count(void)
{
    return registry.grown ? registry.grown_size : FIRST_BUCKETS;
}

static size_t bucket_of(const void *handle, size_t size)
{
    return (size_t)(((uint64_t)(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15)) >> 32) &
           (size - 1);
}

static void push(struct record **table, size_t size, struct record *record)
{
    struct record **head = &table[bucket_of(record->handle, size)];
    record->next_in_bucket = *head;
    *head = record;
}

static void grow(void)
{
    size_t size = bucket_count() * 4;
    struct record **table = calloc(size, sizeof *table);
    if (!table)
        return;
    for (size_t i = 0; i < bucket_count(); i++) {
        for (struct record *record = buckets()[i], *next; record; record = next) {
            next = record->next_in_bucket;
            push(table, size, record);
        }
    }
    free(registry.grown);
    registry.grown = table;
    registry.grown_size = size;
}

void record_register(struct record *record, const struct record_class *class, void *handle)
{
    record->class = class;
    record->handle = handle;
    record->references = 1;
    record->program_references = 1;
    pthread_mutex_lock(&registry.lock);
    if (++registry.count > bucket_count())
        grow();
    push(buckets(), bucket_count(), record);
    pthread_mutex_unlock(&registry.lock);
}

static void unregister(struct record *record)
{
    pthread_mutex_lock(&registry.lock);
    struct record **link = &buckets()[bucket_of(record->handle, bucket_count())];
    while (*link != record)
        link = &(*link)->next_in_bucket;
    *link = record->next_in_bucket;
    registry.count--;
    pthread_mutex_unlock(&registry.lock);
}

void *record_find(const struct record_class *class, const void *handle)
{
    pthread_mutex_lock(&registry.lock);
    struct record *record = buckets()[bucket_of(handle, bucket_count())];
    while (record && record->handle != handle)
        record = record->next_in_bucket;
    if (record && ((class && record->class != class) || !record_try_retain(record)))
        record = NULL;
    pthread_mutex_unlock(&registry.lock);
    return record;
}

void **record_list(const struct record_class *class, size_t *count)
{
    *count = 0;
    pthread_mutex_lock(&registry.lock);
    void **found = calloc(registry.count + 1, sizeof *found);
    for (size_t i = 0; found && i < bucket_count(); i++) {
        for (struct record *record = buckets()[i]; record; record = record->next_in_bucket) {
            if (record->class == class && record_try_retain(record))
                found[(*count)++] = record;
        }
    }
    pthread_mutex_unlock(&registry.lock);
    return found;
}

/* Adds `step` unless the counter is 0. Returns what it was. */
static unsigned add_unless_zero(atomic_uint *counter, int step)
{
    unsigned seen = atomic_load(counter);
    while (seen && !atomic_compare_exchange_weak(counter, &seen, seen + (unsigned)step))
        continue;
    return seen;
}

void *record_retain(void *any_record)
{
    struct record *record = any_record;
    if (record)
        record->references++;
    return any_record;
}

bool record_try_retain(void *any_record)
{
    struct record *record = any_record;
    return record && add_unless_zero(&record->references, 1);
}

void record_release(void *any_record)
{
    struct record *record = any_record;
    if (!record || --record->references > 0)
        return;
    unregister(record);
    record->class->destroy(record);
}

void record_cleanup(void *variable)
{
    record_release(*(void **)variable);
}

cl_int record_program_retain(const struct record_class *class, void *handle)
{
    AUTO_RELEASE struct record *record = record_find(class, handle);
    if (!record || record->program_references++ > 0)
        return class->retain(handle);
    /* The release that we withheld serves as this retain. */
    record_retain(record);
    if (class->revived)
        class->revived(record);
    return CL_SUCCESS;
}

cl_int record_program_release(const struct record_class *class, void *handle)
{
    AUTO_RELEASE struct record *record = record_find(class, handle);
    if (!record)
        return class->release(handle);
    unsigned held = add_unless_zero(&record->program_references, -1);
    if (held == 0)
        return class->invalid;
    if (held > 1)
        return class->release(handle);
    /* The program's reference goes; the one that we found it with keeps it until we return. */
    record->references--;
    if (class->abandoned)
        class->abandoned(record);
    return CL_SUCCESS;
}

void record_correct_count(const struct record_class *class, const void *handle, void *count)
{
    AUTO_RELEASE struct record *record = record_find(class, handle);
    if (count && record && record->program_references == 0)
        --*(cl_uint *)count;
}

void *record_fail(const struct record_class *class, void *handle, cl_int *error)
{
    class->release(handle);
    if (error)
        *error = CL_OUT_OF_HOST_MEMORY;
    return NULL;
}

void record_after_fork(void)
{
    registry = (struct registry){.lock = PTHREAD_MUTEX_INITIALIZER};
}
