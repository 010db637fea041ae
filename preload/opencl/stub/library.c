#include "preload/opencl/stub/library.h"

#include "common/macros.h"
#include "preload/opencl/stub/lookup.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#define WITNESS "clGetPlatformIDs"
#define STEM "libOpenCL"

static void *_Atomic library;

static void *open_loaded(const char *name)
{
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

/* Takes over the handle. */
static void adopt(void *handle)
{
    void *none = NULL;
    if (handle && !atomic_compare_exchange_strong(&library, &none, handle))
        dlclose(handle);
}

static bool has_the_name(const char *path)
{
    return strncmp(basename(path), STEM, strlen(STEM)) == 0;
}

/* A board's libOpenCL.so.1 is a link to its one library, which may be loaded under another name. */
static bool goes_by(void *handle, const char *name)
{
    void *named = open_loaded(name);
    if (named)
        dlclose(named);
    return named == handle;
}

bool library_offer(void *handle)
{
    const struct link_map *map;
    if (handle == library)
        return true;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0 ||
        !(has_the_name(map->l_name) || goes_by(handle, STEM ".so.1") ||
          goes_by(handle, STEM ".so")))
        return false;
    adopt(open_loaded(map->l_name));
    return true;
}

struct search {
    const char *own_name;
    bool past_us;
    size_t to_skip;
    char name[PATH_MAX];
};

/* Only copies a name, as dlopen must not be called from here. */
static int name_next(struct dl_phdr_info *object, UNUSED size_t size, void *context)
{
    struct search *search = context;
    if (search->past_us && search->to_skip-- == 0)
        return snprintf(search->name, sizeof search->name, "%s", object->dlpi_name) >= 0;
    search->past_us |= strcmp(object->dlpi_name, search->own_name) == 0;
    return 0;
}

/* Those before us would not have let a call get this far, unless to pass it on. */
static void search_loaded(bool by_name)
{
    Dl_info self;
    if (!dladdr((const void *)&library, &self))
        return;
    for (size_t i = 0; !library; i++) {
        struct search search = {self.dli_fname, .to_skip = i};
        if (!dl_iterate_phdr(name_next, &search))
            return;
        void *handle = by_name && !has_the_name(search.name) ? NULL : open_loaded(search.name);
        if (handle && lookup_plainly(handle, WITNESS))
            adopt(handle);
        else if (handle)
            dlclose(handle);
    }
}

bool library_find(void)
{
    if (!library)
        search_loaded(true);
    if (!library)
        search_loaded(false);
    return library;
}

/* RTLD_NEXT misses a library that came in with a plug-in, whose calls still bind to us. */
void *library_function(const char *name)
{
    void *function = lookup_plainly(RTLD_NEXT, name);
    return function ? function : lookup_plainly(library, name);
}
