#include "preload/browser/hooks/next.h"

#include <dlfcn.h>
#include <stddef.h>

UNINSTRUMENTED dlsym_function *next_dlsym(void)
{
    /* Before glibc 2.34 each architecture had a version of its own. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17",
                                           "GLIBC_2.4",  "GLIBC_2.0",   NULL};
    static void *_Atomic found;
    for (size_t i = 0; !found && versions[i]; i++)
        found = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return (dlsym_function *)(void *)found;
}

void *next_find(const char *name, const char *library)
{
    void *function = next_dlsym()(RTLD_NEXT, name);
    if (function)
        return function;
    /* RTLD_NEXT misses a library that came in through dlopen, whose callers still bind to us. The
     * handle stays open, so that the address stays good. */
    void *handle = dlopen(library, RTLD_LAZY);
    return handle ? next_dlsym()(handle, name) : NULL;
}
