#include "preload/opencl/source/recipe.h"

#include "preload/opencl/source/includes.h"
#include "preload/opencl/source/spirv.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <xxhash.h>

struct recipe *recipe_allocate(enum recipe_step step)
{
    struct recipe *recipe = calloc(1, sizeof *recipe);
    if (recipe) {
        atomic_init(&recipe->references, 1);
        recipe->step = step;
    }
    return recipe;
}

int recipe_text_fill(struct recipe_text *text, const void *bytes, size_t size)
{
    if (!(text->bytes = malloc(size + 1)))
        return -ENOMEM;
    if (size)
        memcpy(text->bytes, bytes, size);
    text->bytes[size] = '\0';
    text->size = size;
    return 0;
}

static size_t piece_size(const char *const *pieces, const size_t *sizes, size_t index)
{
    return sizes && sizes[index] ? sizes[index] : strlen(pieces[index]);
}

int recipe_text_join(struct recipe_text *text, size_t count, const char *const *pieces,
                     const size_t *sizes)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += piece_size(pieces, sizes, i);
    char *end = text->bytes = malloc(size + 1);
    if (!end)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        end = mempcpy(end, pieces[i], piece_size(pieces, sizes, i));
    *end = '\0';
    text->size = size;
    return 0;
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    number = htole64(number);
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash_number(hash, size));
}

void recipe_identify(struct recipe *recipe)
{
    uint64_t hash = hash_number(hash_number(0, recipe->step), recipe->is_il);
    hash = hash_bytes(hash, recipe->options, strlen(recipe->options));
    hash = hash_bytes(hash, recipe->text.bytes, recipe->text.size);
    for (size_t i = 0; i < recipe->header_count; i++) {
        const struct recipe_text *header = &recipe->headers[i];
        hash = hash_bytes(hash, header->name, strlen(header->name));
        hash = hash_bytes(hash, header->bytes, header->size);
    }
    for (size_t i = 0; i < recipe->input_count; i++)
        hash = hash_number(hash, recipe->inputs[i]->id);
    recipe->id = hash;
}

static int fill(struct recipe *recipe, const struct recipe_request *request, struct arena *arena,
                struct error *error)
{
    struct build_option *options;
    int result = build_options_parse(request->options, arena, &options);
    if (result < 0)
        return result;
    recipe->is_il = request->is_il;
    if (request->step != RECIPE_LINK && !request->is_il &&
        includes_possible(&request->text, options))
        result = includes_gather(request, options, arena, recipe, error);
    else
        result = recipe_text_fill(&recipe->text, request->text.bytes, request->text.size);
    if (result < 0)
        return result;
    recipe->options = build_options_without_folders(options);
    return recipe->options ? 0 : -ENOMEM;
}

int recipe_create(const struct recipe_request *request, struct recipe **recipe, struct error *error)
{
    struct arena arena = {0};
    *recipe = recipe_allocate(request->step);
    int result = *recipe ? fill(*recipe, request, &arena, error) : -ENOMEM;
    arena_clear(&arena);
    if (result < 0) {
        recipe_release(TAKE(*recipe));
        return result == -ENOMEM ? error_set(error, result, "memory ran out") : result;
    }
    recipe_identify(*recipe);
    return 0;
}

int recipe_link(const char *options, struct recipe *const *inputs, size_t count,
                struct recipe **recipe)
{
    AUTO_FREE struct recipe **retained = calloc(count + 1, sizeof *retained);
    struct recipe_request request = {.step = RECIPE_LINK, .options = options};
    *recipe = NULL;
    if (!retained || recipe_create(&request, recipe, NULL) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        retained[i] = recipe_retain(inputs[i]);
    (*recipe)->inputs = TAKE(retained);
    (*recipe)->input_count = count;
    recipe_identify(*recipe);
    return 0;
}

static bool mentions_printf(const struct recipe_text *text)
{
    return text->size && memmem(text->bytes, text->size, "printf", strlen("printf"));
}

size_t recipe_size(const struct recipe *recipe)
{
    size_t size = recipe->text.size;
    for (size_t i = 0; i < recipe->header_count; i++)
        size += recipe->headers[i].size;
    for (size_t i = 0; i < recipe->binary_count; i++)
        size += recipe->binaries[i].size;
    for (size_t i = 0; i < recipe->input_count; i++)
        size += recipe_size(recipe->inputs[i]);
    return size;
}

bool recipe_may_print(const struct recipe *recipe)
{
    bool found = mentions_printf(&recipe->text) || strstr(recipe->options, "printf") ||
                 (recipe->is_il && spirv_may_print(&recipe->text));
    for (size_t i = 0; i < recipe->header_count && !found; i++)
        found = mentions_printf(&recipe->headers[i]);
    for (size_t i = 0; i < recipe->input_count && !found; i++)
        found = recipe_may_print(recipe->inputs[i]);
    return found;
}

struct recipe *recipe_retain(struct recipe *recipe)
{
    if (recipe)
        atomic_fetch_add(&recipe->references, 1);
    return recipe;
}

void recipe_release(struct recipe *recipe)
{
    if (!recipe || atomic_fetch_sub(&recipe->references, 1) > 1)
        return;
    for (size_t i = 0; i < recipe->header_count; i++) {
        free(recipe->headers[i].name);
        free(recipe->headers[i].bytes);
    }
    for (size_t i = 0; i < recipe->input_count; i++)
        recipe_release(recipe->inputs[i]);
    for (size_t i = 0; i < recipe->binary_count; i++)
        free(recipe->binaries[i].bytes);
    free(recipe->binaries);
    free(recipe->headers);
    free(recipe->inputs);
    free(recipe->text.bytes);
    free(recipe->options);
    free(recipe);
}
