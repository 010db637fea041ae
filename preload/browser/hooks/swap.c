/*
 * Hooks on the buffer swaps of GLX and EGL. Chromium finds these with dlsym and *GetProcAddress, so
 * it is the look-ups that are hooked. Where one swap calls another, each counts on a surface of its
 * own, and only the busiest surface matters.
 */
#include "common/macros.h"
#include "preload/browser/feed.h"
#include "preload/browser/hooks/next.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

/* Every swap takes a display, a surface and at most four more words, and returns at most one. */
typedef uintptr_t swap_function(void *display, uintptr_t surface, uintptr_t a, uintptr_t b,
                                uintptr_t c, uintptr_t d);
typedef void *lookup_function(const char *name);

static const char *const swap_names[] = {"glXSwapBuffers", "eglSwapBuffers",
                                         "eglSwapBuffersWithDamageKHR",
                                         "eglSwapBuffersWithDamageEXT", "eglPostSubBufferNV"};
static const char *const lookup_names[] = {"glXGetProcAddress", "glXGetProcAddressARB",
                                           "eglGetProcAddress"};

/* ANGLE and the driver below it have functions of the same name, so a wrapper is tied to an address
 * and not to a name. */
#define SLOTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define SLOT_COUNT 12

static void *_Atomic swaps[SLOT_COUNT];
static void *_Atomic lookups[SLOT_COUNT];

static void *wrap(const char *name, void *function);

#define X(slot)                                                                                  \
    static uintptr_t swap_##slot(void *display, uintptr_t surface, uintptr_t a, uintptr_t b,     \
                                 uintptr_t c, uintptr_t d)                                       \
    {                                                                                            \
        uintptr_t result = ((swap_function *)(void *)swaps[slot])(display, surface, a, b, c, d); \
        feed_write((struct event){.type = EVENT_FRAME, .id = ~(uint32_t)(surface << 4 | slot)}); \
        return result;                                                                           \
    }                                                                                            \
    static void *lookup_##slot(const char *name)                                                 \
    {                                                                                            \
        return wrap(name, ((lookup_function *)(void *)lookups[slot])(name));                     \
    }
SLOTS(X)
#undef X

#define X(slot) (void *)swap_##slot,
static void *const swap_wrappers[SLOT_COUNT] = {SLOTS(X)};
#undef X
#define X(slot) (void *)lookup_##slot,
static void *const lookup_wrappers[SLOT_COUNT] = {SLOTS(X)};
#undef X

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static void *claim_wrapper(void *_Atomic *targets, void *const *wrappers, void *function)
{
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        void *target = NULL;
        if (function == wrappers[i] ||
            atomic_compare_exchange_strong(&targets[i], &target, function) || target == function)
            return wrappers[i];
    }
    return function;
}

static void *wrap(const char *name, void *function)
{
    if (function && is_among(name, swap_names, ARRAY_SIZE(swap_names)))
        return claim_wrapper(swaps, swap_wrappers, function);
    if (function && is_among(name, lookup_names, ARRAY_SIZE(lookup_names)))
        return claim_wrapper(lookups, lookup_wrappers, function);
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
