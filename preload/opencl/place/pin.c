#include "preload/opencl/place/pin.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/arena.h"
#include "common/lexer.h"
#include "common/macros.h"
#include "common/text.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/study.h"
#include "preload/opencl/source/export.h"
#include "preload/opencl/source/habits.h"
#include "preload/opencl/source/names.h"

/* Drivers provide built-in functions through macros, whose values suit only their own library. */
static bool names_a_function(const struct predefined *answer)
{
    const char *rest = answer->value;
    struct token first = lexer_next_token(&rest);
    size_t size = strlen(answer->name);
    return first.kind == TOKEN_WORD && !*rest && first.size >= size &&
           strcmp(rest - size, answer->name) == 0;
}

static int write_pin(FILE *stream, const struct pin_request *request, const struct name *name,
                     const struct predefined *answer)
{
    const char *text = name->text;
    bool is_defined = answer->is_defined;
    /* Without the kernels that need an extension which the server lacks, the others can go. */
    if (is_defined && name->is_optional && strncmp(text, "cl_", strlen("cl_")) == 0) {
        if (!request->extensions)
            return -EINPROGRESS;
        is_defined = traits_lists(request->extensions, text);
    }
    if (!is_defined)
        fprintf(stream, "#undef %s\n", text);
    else if (name->needs_value && !names_a_function(answer))
        fprintf(stream, "#undef %s\n#define %s %s\n", text, text, answer->value);
    else
        fprintf(stream, "#ifndef %s\n#define %s %s\n#endif\n", text, text, text);
    return 0;
}

/* Whoever has them may be asking the compiler. */
static bool lock_answers(const struct pin_request *request)
{
    pthread_mutex_t *lock = &request->local->predefines.lock;
    return (request->may_ask ? pthread_mutex_lock(lock) : pthread_mutex_trylock(lock)) == 0;
}

/* Returns whether the local device does so, or a negative errno. */
static int flushes_denormals(const struct pin_request *request)
{
    struct local *local = request->local;
    struct predefines *known = &local->predefines;
    if (local->traits.keeps_float_denormals || !(request->habits & HABIT_FLOATS))
        return false;
    if (!lock_answers(request))
        return -EAGAIN;
    int result =
        request->may_ask ? predefined_ask_denormals(known, local->context, local->device) : 0;
    if (result == 0)
        result =
            known->denormals == DENORMALS_UNKNOWN ? -EAGAIN : known->denormals == DENORMALS_FLUSHED;
    pthread_mutex_unlock(&known->lock);
    return result;
}

static int write_pins(FILE *stream, const struct pin_request *request, const char *options,
                      const struct name *names)
{
    struct predefines *known = &request->local->predefines;
    if (!lock_answers(request))
        return -EAGAIN;
    int result =
        request->may_ask ? predefined_ask(known, request->local->context, options, names) : 0;
    for (const struct name *name = names; name && result == 0; name = name->next) {
        const struct predefined *answer = predefined_find(known, options, name);
        result = answer ? write_pin(stream, request, name, answer) : -EAGAIN;
    }
    pthread_mutex_unlock(&known->lock);
    return result;
}

/* The caller frees `*prelude`, even after a failure. */
static int write_prelude(const struct pin_request *request, const struct recipe *recipe,
                         struct arena *arena, char **prelude)
{
    struct names names;
    const char *options = predefined_options(recipe->options, arena);
    if (!options || study_names(recipe, arena, &names) < 0)
        return -ENOMEM;
    if (names.is_incomplete && !request->is_alike)
        return request->extensions ? -ENOTSUP : -EINPROGRESS;
    if (!names.first)
        return 0;
    size_t size;
    FILE *stream = open_memstream(prelude, &size);
    if (!stream)
        return -ENOMEM;
    int result = write_pins(stream, request, options, names.first);
    return !text_close_stream(stream) ? -ENOMEM : result;
}

/* OpenCL C 3.0 is 2.0 with some features optional, so what builds as both means the same. */
static int choose_language(const struct pin_request *request, char *options)
{
    static const char flag[] = "-cl-std=CL2.0";
    char *found = strstr(options, flag);
    if (!found || (found > options && found[-1] != ' '))
        return 0;
    if (!request->extensions)
        return -EINPROGRESS;
    if (request->skips_c_2 && !request->is_alike)
        *strchr(found, '2') = '3';
    return 0;
}

static int pin_inputs(const struct pin_request *request, const struct recipe *recipe,
                      struct recipe **pinned)
{
    AUTO_FREE struct recipe **inputs = calloc(recipe->input_count + 1, sizeof *inputs);
    if (!inputs)
        return -ENOMEM;
    int result = 0;
    for (size_t i = 0; i < recipe->input_count && result == 0; i++)
        result = pin_recipe(request, recipe->inputs[i], &inputs[i]);
    if (result == 0)
        result = recipe_link(recipe->options, inputs, recipe->input_count, pinned);
    for (size_t i = 0; i < recipe->input_count; i++)
        recipe_release(inputs[i]);
    return result;
}

int pin_recipe(const struct pin_request *request, const struct recipe *recipe,
               struct recipe **pinned)
{
    if (recipe->step == RECIPE_LINK)
        return pin_inputs(request, recipe, pinned);
    struct arena arena = {0};
    AUTO_FREE char *prelude = NULL, *given = strdup(recipe->options);
    int result = given ? choose_language(request, given) : -ENOMEM;
    if (result == 0 && !recipe->is_il)
        result = write_prelude(request, recipe, &arena, &prelude);
    arena_clear(&arena);
    if (result < 0)
        return result;
    int flushes = flushes_denormals(request);
    if (flushes < 0)
        return flushes;
    AUTO_FREE char *options =
        text_format("%s%s", request->local->traits.has_doubles ? "" : " " OPTION_SINGLE_CONSTANTS,
                    flushes ? " " OPTION_NO_DENORMALS : "");
    struct recipe adapted = *recipe;
    adapted.options = given;
    *pinned = options ? recipe_export(&adapted, prelude ? prelude : "", options) : NULL;
    return *pinned ? 0 : -ENOMEM;
}
