#include "preload/opencl/stub/lookup.h"

#include "common/macros.h"
#include "preload/opencl/stub/entries.h"
#include "preload/opencl/stub/library.h"

#include <dlfcn.h>
#include <errno.h>

/* A sanitizer's runtime calls dlsym before it is ready. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *lookup_function(void *handle, const char *name);

UNINSTRUMENTED void *lookup_plainly(void *handle, const char *name)
{
    static lookup_function *volatile of_libc;
    if (!of_libc)
        of_libc = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    /* Being volatile keeps the call from becoming a jump, so that it is ours. */
    void *volatile found = of_libc(handle, name);
    return found;
}

/* Another preloaded library may have a dlsym too. */
UNINSTRUMENTED static lookup_function *next_lookup(void)
{
    static lookup_function *volatile next;
    if (!next)
        next = lookup_plainly(RTLD_NEXT, "dlsym");
    return next;
}

/* For a call that is left to the next dlsym. */
static char as_usual;

static void *judge(void *handle, const struct entry *entry)
{
    void *found = lookup_plainly(handle, entry->name);
    if (found == entry->ours)
        return library_find() && library_function(entry->name) ? &as_usual : NULL;
    return found && handle != RTLD_DEFAULT && library_offer(handle) &&
                   found == library_function(entry->name)
               ? entry->ours
               : &as_usual;
}

/* Leaves dlerror as any dlsym would, by ending on one with the same outcome. */
static void *answer(void *handle, const char *name)
{
    int saved_errno = errno;
    const struct entry *entry = entries_find(name);
    void *function = entry ? judge(handle, entry) : &as_usual;
    if (function != &as_usual)
        lookup_plainly(function ? handle : RTLD_NEXT, name);
    errno = saved_errno;
    return function;
}

/* What dlsym finds depends on who calls, which it tells from its return address. So the last call
 * must be a jump, and module.mk has this file optimised whatever the flags. */
EXPORT UNINSTRUMENTED void *dlsym(void *restrict handle, const char *restrict name)
{
    if (handle != RTLD_NEXT && name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' &&
        name[2] <= 'Z') {
        void *function = answer(handle, name);
        if (function != &as_usual)
            return function;
    }
    return next_lookup()(handle, name);
}
