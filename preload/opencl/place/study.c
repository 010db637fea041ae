#include "preload/opencl/place/study.h"

#include <stdio.h>

#include "common/macros.h"
#include "preload/opencl/link/answers.h"
#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/recipe.h"

/* Less is searched as quickly as a file is written. */
#define SMALLEST_KEPT (16 * KIB)

static struct habits *recall(const char *subject)
{
    Wire__Habits *kept = answers_recall(&wire__habits__descriptor, subject);
    if (!kept)
        return NULL;
    struct habits found = {kept->all, kept->n_functions, kept->functions, .of_each = kept->of_each};
    struct habits *habits = kept->n_of_each == found.count ? habits_copy(&found) : NULL;
    protobuf_c_message_free_unpacked(&kept->base, NULL);
    return habits;
}

static void remember(const struct habits *habits, const char *subject)
{
    Wire__Habits kept = WIRE__HABITS__INIT;
    kept.all = habits->all;
    kept.n_functions = kept.n_of_each = habits->count;
    kept.functions = habits->functions;
    kept.of_each = habits->of_each;
    answers_keep(&kept.base, subject);
}

struct habits *study_habits(const struct recipe *recipe)
{
    if (recipe_size(recipe) < SMALLEST_KEPT)
        return habits_find(recipe);

    /* The circumstances include our own library, whose search may change. */
    char subject[64];
    snprintf(subject, sizeof subject, "%jx %jx", (uintmax_t)answers_circumstances(),
             (uintmax_t)recipe->id);
    struct habits *habits = recall(subject);
    if (!habits && (habits = habits_find(recipe)))
        remember(habits, subject);
    return habits;
}
