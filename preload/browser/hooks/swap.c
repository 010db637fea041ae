/*
 * Hooks on the buffer swaps of GLX and EGL. The browsers find these with dlsym and *GetProcAddress,
 * so it is the look-ups that are hooked. Where one swap calls another, each counts on a surface of
 * its own, and only the busiest surface matters.
 */
#include "common/macros.h"
#include "preload/browser/feed.h"
#include "preload/browser/hooks/next.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

/* Every swap takes a display, a surface and at most four more words, and returns at most one. */
typedef uintptr_t swap_function(void *display, uintptr_t surface, const int32_t *a, uintptr_t b,
                                uintptr_t c, uintptr_t d);
typedef void *lookup_function(const char *name);

enum kind {
    WHOLE_SWAP,
    SWAP_WITH_RECTANGLES, /* a is a list of x, y, width and height, and b their count */
    SWAP_OF_RECTANGLE,    /* a, b, c and d are those */
    LOOKUP
};

static const struct {
    const char *name;
    enum kind kind;
} hooked[] = {
    {"glXSwapBuffers", WHOLE_SWAP},
    {"eglSwapBuffers", WHOLE_SWAP},
    {"eglSwapBuffersWithDamageKHR", SWAP_WITH_RECTANGLES},
    {"eglSwapBuffersWithDamageEXT", SWAP_WITH_RECTANGLES},
    {"eglPostSubBufferNV", SWAP_OF_RECTANGLE},
    {"glXGetProcAddress", LOOKUP},
    {"glXGetProcAddressARB", LOOKUP},
    {"eglGetProcAddress", LOOKUP},
};

/* ANGLE and the driver below it have functions of the same name, so a wrapper is tied to an address
 * and not to a name. */
#define SLOTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define SLOT_COUNT 12

static void *_Atomic swaps[SLOT_COUNT];
static void *_Atomic lookups[SLOT_COUNT];
static _Atomic enum kind swap_kinds[SLOT_COUNT];

static void *wrap(const char *name, void *function);

static uintptr_t swap(uint32_t slot, void *display, uintptr_t surface, const int32_t *a,
                      uintptr_t b, uintptr_t c, uintptr_t d)
{
    uintptr_t result = ((swap_function *)(void *)swaps[slot])(display, surface, a, b, c, d);
    float area = swap_kinds[slot] == SWAP_OF_RECTANGLE ? (float)(int32_t)c * (float)(int32_t)d : 0;
    for (ptrdiff_t i = 0; swap_kinds[slot] == SWAP_WITH_RECTANGLES && a && i < (int32_t)b; i++)
        area += (float)a[4 * i + 2] * (float)a[4 * i + 3];
    feed_write(
        (struct event){.type = EVENT_FRAME, .id = ~(uint32_t)(surface << 4 | slot), .x = area});
    return result;
}

#define X(slot)                                                                                   \
    static uintptr_t swap_##slot(void *display, uintptr_t surface, const int32_t *a, uintptr_t b, \
                                 uintptr_t c, uintptr_t d)                                        \
    {                                                                                             \
        return swap(slot, display, surface, a, b, c, d);                                          \
    }                                                                                             \
    static void *lookup_##slot(const char *name)                                                  \
    {                                                                                             \
        return wrap(name, ((lookup_function *)(void *)lookups[slot])(name));                      \
    }
SLOTS(X)
#undef X

#define X(slot) (void *)swap_##slot,
static void *const swap_wrappers[SLOT_COUNT] = {SLOTS(X)};
#undef X
#define X(slot) (void *)lookup_##slot,
static void *const lookup_wrappers[SLOT_COUNT] = {SLOTS(X)};
#undef X

static void *claim_wrapper(enum kind kind, void *function)
{
    void *_Atomic *targets = kind == LOOKUP ? lookups : swaps;
    void *const *wrappers = kind == LOOKUP ? lookup_wrappers : swap_wrappers;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        void *target = NULL;
        if (function != wrappers[i] &&
            !atomic_compare_exchange_strong(&targets[i], &target, function) && target != function)
            continue;
        if (kind != LOOKUP)
            swap_kinds[i] = kind;
        return wrappers[i];
    }
    return function;
}

static void *wrap(const char *name, void *function)
{
    for (size_t i = 0; function && i < ARRAY_SIZE(hooked); i++) {
        if (strcmp(name, hooked[i].name) == 0)
            return claim_wrapper(hooked[i].kind, function);
    }
    return function;
}

/* RTLD_NEXT and RTLD_DEFAULT depend on who calls, which dlsym tells from its return address. So the
 * last call must be a jump, and module.mk has this file optimised whatever the flags. */
EXPORT UNINSTRUMENTED void *dlsym(void *restrict handle, const char *restrict name)
{
    dlsym_function *real = next_dlsym();
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && feed_is_open())
        return wrap(name, real(handle, name));
    return real(handle, name);
}
