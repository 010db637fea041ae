/* The functions that the hooks stand in front of. */
#ifndef PRELOAD_BROWSER_HOOKS_NEXT_H
#define PRELOAD_BROWSER_HOOKS_NEXT_H

/* For code that runs while a sanitizer's runtime is still starting. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

/* The next definition of `function`, which comes from `library`. */
#define NEXT(function, library)                    \
    __extension__({                                \
        static void *_Atomic next_;                \
        if (!next_)                                \
            next_ = next_find(#function, library); \
        (__typeof__(&(function)))(void *)next_;    \
    })

void *next_find(const char *name, const char *library);

typedef void *dlsym_function(void *handle, const char *name);

/* The C library's dlsym, which is hooked too. */
dlsym_function *next_dlsym(void);

#endif
