/* Recipes and files made in one line each. Tests run in an empty folder of their own. */
#ifndef TESTS_SOURCE_RECIPES_H
#define TESTS_SOURCE_RECIPES_H

#include "common/file.h"
#include "preload/opencl/source/recipe.h"
#include "tests/unit.h"

static inline struct recipe_request request_for(const char *options, const char *text)
{
    return (struct recipe_request){.options = options,
                                   .text = {.bytes = (char *)text, .size = strlen(text)}};
}

static inline struct recipe *make_from(struct recipe_request request)
{
    struct recipe *recipe;
    struct error error;
    if (recipe_create(&request, &recipe, &error) < 0)
        fail_msg("%s: %s", request.text.bytes, error.message);
    return recipe;
}

static inline struct recipe *make(const char *options, const char *text)
{
    return make_from(request_for(options, text));
}

static inline void put_file(const char *path, const char *text)
{
    AUTO_FREE char *folder = strndup(path, (size_t)(basename(path) - path));
    assert_int_equal(file_make_directories(folder, 0700), 0);
    unlink(path);
    assert_int_equal(file_append(path, text, strlen(text)), 0);
}

#endif
