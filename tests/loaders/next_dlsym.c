/* A preloaded library with a dlsym of its own, which knows one more name. */
#include "common/macros.h"

#include <dlfcn.h>
#include <string.h>

EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
    void *(*of_libc)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return strcmp(name, "made_up") == 0 ? (void *)of_libc : of_libc(handle, name);
}
