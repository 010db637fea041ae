#include "preload/opencl/state/object.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define FIRST_BUCKETS 256

/* A chained hash table. It starts in static memory, so registering cannot fail. */
static struct registry {
    pthread_mutex_t lock;
    struct object **grown;
    size_t grown_size;
    size_t count;
    struct object *first[FIRST_BUCKETS];
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct object **buckets(void)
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

static void push(struct object **table, size_t size, struct object *object)
{
    struct object **head = &table[bucket_of(object->handle, size)];
    object->next_in_bucket = *head;
    *head = object;
}

static void grow(void)
{
    size_t size = bucket_count() * 4;
    struct object **table = calloc(size, sizeof *table);
    if (!table)
        return;
    for (size_t i = 0; i < bucket_count(); i++) {
        for (struct object *object = buckets()[i], *next; object; object = next) {
            next = object->next_in_bucket;
            push(table, size, object);
        }
    }
    free(registry.grown);
    registry.grown = table;
    registry.grown_size = size;
}

void object_register(struct object *object, const struct object_class *class, void *handle)
{
    object->class = class;
    object->handle = handle;
    object->references = 1;
    object->program_references = 1;
    pthread_mutex_lock(&registry.lock);
    if (++registry.count > bucket_count())
        grow();
    push(buckets(), bucket_count(), object);
    pthread_mutex_unlock(&registry.lock);
}

static void unregister(struct object *object)
{
    pthread_mutex_lock(&registry.lock);
    struct object **link = &buckets()[bucket_of(object->handle, bucket_count())];
    while (*link != object)
        link = &(*link)->next_in_bucket;
    *link = object->next_in_bucket;
    registry.count--;
    pthread_mutex_unlock(&registry.lock);
}

void *object_find(const struct object_class *class, const void *handle)
{
    pthread_mutex_lock(&registry.lock);
    struct object *object = buckets()[bucket_of(handle, bucket_count())];
    while (object && object->handle != handle)
        object = object->next_in_bucket;
    if (object && ((class && object->class != class) || !object_try_retain(object)))
        object = NULL;
    pthread_mutex_unlock(&registry.lock);
    return object;
}

void **object_list(const struct object_class *class, size_t *count)
{
    *count = 0;
    pthread_mutex_lock(&registry.lock);
    void **found = calloc(registry.count + 1, sizeof *found);
    for (size_t i = 0; found && i < bucket_count(); i++) {
        for (struct object *object = buckets()[i]; object; object = object->next_in_bucket) {
            if (object->class == class && object_try_retain(object))
                found[(*count)++] = object;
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

void *object_retain(void *any_object)
{
    struct object *object = any_object;
    if (object)
        object->references++;
    return any_object;
}

bool object_try_retain(void *any_object)
{
    struct object *object = any_object;
    return object && add_unless_zero(&object->references, 1);
}

void object_release(void *any_object)
{
    struct object *object = any_object;
    if (!object || --object->references > 0)
        return;
    if (object->handle)
        unregister(object);
    object->class->destroy(object);
}

void object_cleanup(void *variable)
{
    object_release(*(void **)variable);
}

cl_int object_program_retain(const struct object_class *class, void *handle)
{
    AUTO_RELEASE struct object *object = object_find(class, handle);
    if (!object || object->program_references++ > 0)
        return class->retain(handle);
    /* The release that we withheld serves as this retain. */
    object_retain(object);
    if (class->revived)
        class->revived(object);
    return CL_SUCCESS;
}

cl_int object_program_release(const struct object_class *class, void *handle)
{
    AUTO_RELEASE struct object *object = object_find(class, handle);
    if (!object)
        return class->release(handle);
    unsigned held = add_unless_zero(&object->program_references, -1);
    if (held == 0)
        return class->invalid;
    if (held > 1)
        return class->release(handle);
    /* The program's reference goes; the one that we found it with keeps it until we return. */
    object->references--;
    if (class->abandoned)
        class->abandoned(object);
    return CL_SUCCESS;
}

void object_correct_count(const struct object_class *class, const void *handle, void *count)
{
    AUTO_RELEASE struct object *object = object_find(class, handle);
    if (count && object && object->program_references == 0)
        --*(cl_uint *)count;
}

void *object_fail(const struct object_class *class, void *handle, cl_int *error)
{
    class->release(handle);
    if (error)
        *error = CL_OUT_OF_HOST_MEMORY;
    return NULL;
}

void object_after_fork(void)
{
    registry = (struct registry){.lock = PTHREAD_MUTEX_INITIALIZER};
}
