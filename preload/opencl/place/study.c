#include "preload/opencl/place/study.h"

#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/text.h"
#include "preload/opencl/link/answers.h"
#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/names.h"
#include "preload/opencl/source/recipe.h"

/* Less is searched as quickly as a file is written. */
#define SMALLEST_KEPT (16 * KIB)

/* Returns the malloc'd name under which findings are kept, or NULL if they are not. The
 * circumstances include our own library, whose search may change. */
static char *subject_of(const struct recipe *recipe)
{
    return recipe_size(recipe) < SMALLEST_KEPT
               ? NULL
               : text_format("%jx %jx", (uintmax_t)answers_circumstances(), (uintmax_t)recipe->id);
}

static struct habits *recall_habits(const char *subject)
{
    Wire__Habits *kept = answers_recall(&wire__habits__descriptor, subject);
    if (!kept)
        return NULL;
    struct habits found = {kept->all, kept->n_functions, kept->functions, .of_each = kept->of_each};
    struct habits *habits = kept->n_of_each == found.count ? habits_copy(&found) : NULL;
    protobuf_c_message_free_unpacked(&kept->base, NULL);
    return habits;
}

static void remember_habits(const struct habits *habits, const char *subject)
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
    AUTO_FREE char *subject = subject_of(recipe);
    struct habits *habits = subject ? recall_habits(subject) : NULL;
    if (!habits && (habits = habits_find(recipe)) && subject)
        remember_habits(habits, subject);
    return habits;
}

static bool recall_names(const char *subject, struct arena *arena, struct names *names)
{
    Wire__Names *kept = answers_recall(&wire__names__descriptor, subject);
    if (!kept)
        return false;
    *names = (struct names){.is_incomplete = kept->is_incomplete};
    bool is_whole = kept->n_needs_value == kept->n_texts && kept->n_is_optional == kept->n_texts;
    for (size_t i = kept->n_texts; is_whole && i-- > 0;) {
        struct name *name = arena_allocate(arena, sizeof *name);
        const char *text = arena_copy(arena, kept->texts[i], strlen(kept->texts[i]));
        if ((is_whole = name && text)) {
            *name = (struct name){names->first, text, kept->needs_value[i], kept->is_optional[i]};
            names->first = name;
        }
    }
    protobuf_c_message_free_unpacked(&kept->base, NULL);
    return is_whole;
}

static void remember_names(const struct names *names, const char *subject, struct arena *arena)
{
    size_t count = 0;
    for (const struct name *name = names->first; name; name = name->next)
        count++;
    Wire__Names kept = WIRE__NAMES__INIT;
    kept.is_incomplete = names->is_incomplete;
    kept.n_texts = kept.n_needs_value = kept.n_is_optional = count;
    kept.texts = arena_allocate(arena, (count + 1) * sizeof *kept.texts);
    kept.needs_value = arena_allocate(arena, (count + 1) * sizeof *kept.needs_value);
    kept.is_optional = arena_allocate(arena, (count + 1) * sizeof *kept.is_optional);
    if (!kept.texts || !kept.needs_value || !kept.is_optional)
        return;
    size_t i = 0;
    for (const struct name *name = names->first; name; name = name->next, i++) {
        kept.texts[i] = (char *)name->text;
        kept.needs_value[i] = name->needs_value;
        kept.is_optional[i] = name->is_optional;
    }
    answers_keep(&kept.base, subject);
}

int study_names(const struct recipe *recipe, struct arena *arena, struct names *names)
{
    AUTO_FREE char *subject = subject_of(recipe);
    if (subject && recall_names(subject, arena, names))
        return 0;
    int result = names_find(recipe, arena, names);
    if (result == 0 && subject)
        remember_names(names, subject, arena);
    return result;
}
