#include "preload/opencl/state/reason.h"

static const struct {
    const char *key, *words;
} reasons[] = {{"none", "nothing stood in its way"},
#define X(name, key, words) {key, words},
               ENGINE_REASONS(X)
#undef X
};

const char *reason_key(enum reason reason)
{
    if (reason < REASON_SCHEDULER)
        return reasons[reason].key;
    return scheduler_reason_key((enum scheduler_reason)(reason - REASON_SCHEDULER));
}

const char *reason_words(enum reason reason)
{
    if (reason < REASON_SCHEDULER)
        return reasons[reason].words;
    return scheduler_reason_words((enum scheduler_reason)(reason - REASON_SCHEDULER));
}
