#include "preload/opencl/source/export.h"

#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define HEADER_PREFIX "eoffload"

struct export
{
    const struct recipe *recipe;
    char stamp[sizeof "0123456789abcdef-"];
};

static bool names_header(const struct recipe *recipe, const char *at, const char *end)
{
    for (size_t i = 0; i < recipe->header_count; i++) {
        size_t size = strlen(recipe->headers[i].name);
        if (size <= (size_t)(end - at) && memcmp(at, recipe->headers[i].name, size) == 0)
            return true;
    }
    return false;
}

static void write_stamped(FILE *stream, const struct export *export, const char *at, size_t size)
{
    const char *end = at + size;
    for (const char *next = at;
         (next = memmem(next, (size_t)(end - next), HEADER_PREFIX, strlen(HEADER_PREFIX)));
         next++) {
        if (!names_header(export->recipe, next, end))
            continue;
        fwrite(at, 1, (size_t)(next - at), stream);
        fputs(export->stamp, stream);
        at = next;
        next += strlen(HEADER_PREFIX) - 1;
    }
    fwrite(at, 1, (size_t)(end - at), stream);
}

static bool export_text(const struct export *export, const char *prelude,
                        const struct recipe_text *from, struct recipe_text *to)
{
    if (from->name && !(to->name = text_format("%s%s", export->stamp, from->name)))
        return false;
    FILE *stream = open_memstream(&to->bytes, &to->size);
    if (!stream)
        return false;
    size_t skipped = 0;
    if (*prelude) {
        fprintf(stream, "#ifndef EOFFLOAD_PINNED\n#define EOFFLOAD_PINNED\n%s#endif\n#line 1\n",
                prelude);
        if (strncmp(from->bytes, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            skipped = strlen(BYTE_ORDER_MARK);
    }
    write_stamped(stream, export, from->bytes + skipped, from->size - skipped);
    return text_close_stream(stream);
}

/* A prelude draws warnings that the program's own text would not, so they must not be errors. */
static char *export_options(const struct export *export, bool has_prelude, const char *more)
{
    const char *own = export->recipe->options;
    AUTO_FREE char *all =
        text_format("%s%s%s", own, more, has_prelude && strstr(own, "-Werror") ? " -w" : "");
    struct recipe_text stamped = {0};
    if (!all || !export_text(export, "", &(struct recipe_text){NULL, all, strlen(all)}, &stamped))
        free(TAKE(stamped.bytes));
    return stamped.bytes;
}

static bool export_all(const struct export *export, const char *prelude, struct recipe *to)
{
    const struct recipe *from = export->recipe;
    if (from->is_il)
        return recipe_text_fill(&to->text, from->text.bytes, from->text.size) == 0;
    to->headers = calloc(from->header_count + 1, sizeof *to->headers);
    bool is_whole = to->headers && export_text(export, prelude, &from->text, &to->text);
    for (size_t i = 0; is_whole && i < from->header_count; i++) {
        bool comes_first = strstr(from->options, from->headers[i].name); /* by -include */
        is_whole = export_text(export, comes_first ? prelude : "", &from->headers[i],
                               &to->headers[to->header_count++]);
    }
    return is_whole;
}

struct recipe *recipe_export(const struct recipe *recipe, const char *prelude, const char *options)
{
    uint64_t hash = XXH3_64bits(prelude, strlen(prelude));
    for (size_t i = 0; i < recipe->header_count; i++)
        hash = XXH3_64bits_withSeed(recipe->headers[i].bytes, recipe->headers[i].size, hash);
    struct export export = {.recipe = recipe};
    snprintf(export.stamp, sizeof export.stamp, "%016" PRIx64 "-", hash);

    struct recipe *exported = recipe_allocate(recipe->step);
    if (!exported)
        return NULL;
    exported->is_il = recipe->is_il;
    exported->options = export_options(&export, *prelude, options);
    if (!exported->options || !export_all(&export, prelude, exported))
        recipe_release(TAKE(exported));
    else
        recipe_identify(exported);
    return exported;
}
