#include "preload/opencl/source/includes.h"

#include "common/text.h"
#include "preload/opencl/source/expansion.h"
#include "preload/opencl/source/headers.h"

#include <errno.h>
#include <string.h>

#define DEEPEST_INCLUDE 200 /* as in Clang */
#define MOST_STEPS                                                                \
    1000000 /* directives followed, which bounds headers that are read many times \
             */

/* Not an error: the walk met an #include that names a macro, and must begin again with macros. */
#define NEEDS_MACROS 1

struct directive {
    struct directive *next;
    struct line line;
    struct header *target;
    const char *replacement; /* the line to put in its place, or NULL */
};

/* The directives of one text. */
struct outline {
    struct directive *first;
    bool is_open;       /* being followed */
    bool has_been_read; /* kept only while there are no macros, when once is enough */
};

struct walk {
    struct headers headers;
    struct header program;
    struct macros *macros; /* NULL until they are needed */
    unsigned depth, steps;
    struct error *error;
};

/* The operand of an #include. */
struct header_name {
    const char *name; /* NULL if the text is neither "name" nor <name> */
    bool is_quoted;
    const char *rest;
};

bool includes_possible(const struct recipe_text *text, const struct build_option *options)
{
    for (; options; options = options->next) {
        if (options->kind == BUILD_OPTION_INCLUDE)
            return true;
    }
    if (text->size == 0)
        return false;
    /* A continuation may split the word. */
    const char *end = text->bytes + text->size;
    for (const char *at = text->bytes + 1; (at = memchr(at, '\\', (size_t)(end - at))); at++) {
        if (at[-1] >= 'a' && at[-1] <= 'z')
            return true;
    }
    return memmem(text->bytes, text->size, "include", strlen("include")) ||
           memmem(text->bytes, text->size, "import", strlen("import"));
}

static int make_outline(struct header *header, struct arena *arena)
{
    struct line_reader reader;
    header->outline = arena_allocate(arena, sizeof *header->outline);
    if (!header->outline || lexer_open(&reader, header->bytes, header->size, arena) < 0)
        return -ENOMEM;
    struct directive **end = &header->outline->first;
    for (struct line line; lexer_next_line(&reader, &line);) {
        if (lexer_directive(&(const char *){line.text}).kind != TOKEN_WORD)
            continue;
        if (!(*end = arena_allocate(arena, sizeof **end)))
            return -ENOMEM;
        (*end)->line = line;
        end = &(*end)->next;
    }
    return 0;
}

static int parse_header_name(struct walk *walk, const char *text, struct header_name *parsed)
{
    text += strspn(text, " \t\v\f");
    const char *end = *text == '"'   ? strchr(text + 1, '"')
                      : *text == '<' ? strchr(text, '>')
                                     : NULL;
    *parsed = (struct header_name){.is_quoted = *text == '"', .rest = end ? end + 1 : text};
    if (!end)
        return 0;
    parsed->name = arena_copy(walk->headers.arena, text + 1, (size_t)(end - text - 1));
    return parsed->name ? 0 : -ENOMEM;
}

/* Moves the malloc'd `text`, which may be NULL, into the arena. */
static int keep(struct walk *walk, char *text, const char **kept)
{
    *kept = text ? arena_copy(walk->headers.arena, text, strlen(text)) : NULL;
    free(text);
    return *kept ? 0 : -ENOMEM;
}

static int refuse(struct walk *walk, const struct directive *directive, const char *why)
{
    return error_set(walk->error, -ENOTSUP, "its line \"%.200s\" %s", directive->line.text, why);
}

/* A name that is not found stays, as it may be one of the compiler's own headers; but not one that
 * could lead to another file of the server's. */
static bool leaves_folder(const char *name)
{
    return name[0] == '/' || strstr(name, "../");
}

static int follow_header(struct walk *walk, struct header *header);

/* Follows one of the things that a directive's operand may be. */
static int follow_operand(struct walk *walk, const struct header *includer,
                          struct directive *directive, const char *operand, struct header **found)
{
    struct header_name parsed;
    struct header *header;
    int result = parse_header_name(walk, operand, &parsed);
    if (result < 0 || !parsed.name)
        return result;
    result =
        headers_find(&walk->headers, includer, parsed.name, parsed.is_quoted, &header, walk->error);
    if (result < 0)
        return result;
    if (!header) {
        if (directive->replacement || !leaves_folder(parsed.name))
            return 0;
        return keep(walk, text_format("#error '%s' file not found", parsed.name),
                    &directive->replacement);
    }
    if (directive->target && directive->target != header)
        return refuse(walk, directive, "can stand for more than one file");
    *found = header;
    if (directive->target)
        return 0;
    directive->target = header;
    struct token word = lexer_directive(&(const char *){directive->line.text});
    return keep(walk, text_format("#%.*s \"%s\"", (int)word.size, word.text, header->flat_name),
                &directive->replacement);
}

static int follow_include(struct walk *walk, const struct header *includer,
                          struct directive *directive, const char *operand)
{
    struct expansion literal = {.text = operand}, *operands = &literal;
    int result = 0;
    if (lexer_next_token(&(const char *){operand}).kind == TOKEN_WORD) {
        if (!walk->macros)
            return NEEDS_MACROS;
        result = expansion_list(walk->macros, operand, &operands);
        if (result == -ENOTSUP)
            return refuse(walk, directive, "has too many macros to follow");
    } else if (directive->target) {
        return follow_header(walk, directive->target);
    }
    struct header *found = NULL;
    for (; operands && result == 0; operands = operands->next)
        result = follow_operand(walk, includer, directive, operands->text, &found);
    return result == 0 && found ? follow_header(walk, found) : result;
}

/* Renames the header in each __has_include, so that the server's answer is the same as ours. */
static int follow_queries(struct walk *walk, const struct header *includer,
                          struct directive *directive)
{
    const char *done = "", *copied = directive->line.text, *at = copied;
    for (struct token token; (token = lexer_next_token(&at)).kind;) {
        bool is_query = token_is(token, "__has_include");
        if (!(is_query || token_is(token, "__has_include_next")) ||
            !token_is(lexer_next_token(&at), "("))
            continue;
        struct header_name parsed;
        struct header *found;
        int result = parse_header_name(walk, at, &parsed);
        if (result == 0 && (!parsed.name || !is_query))
            return refuse(walk, directive, "asks about a file in a way that cannot be followed");
        if (result == 0)
            result = headers_find(&walk->headers, includer, parsed.name, parsed.is_quoted, &found,
                                  walk->error);
        if (result == 0 && (found || leaves_folder(parsed.name))) {
            const char *name = found ? found->flat_name : "eoffload-absent";
            result = keep(walk, text_format("%s%.*s\"%s\"", done, (int)(at - copied), copied, name),
                          &done);
            copied = parsed.rest;
        }
        if (result < 0)
            return result;
    }
    return *done ? keep(walk, text_format("%s%s", done, copied), &directive->replacement) : 0;
}

static int follow_directive(struct walk *walk, const struct header *includer,
                            struct directive *directive)
{
    if (++walk->steps > MOST_STEPS)
        return error_set(walk->error, -E2BIG, "its headers come to more than %d directives",
                         MOST_STEPS);
    const char *operand = directive->line.text;
    struct token word = lexer_directive(&operand);
    if (walk->macros) {
        int result = macros_follow(walk->macros, directive->line.text,
                                   directive->next ? directive->next->line.text : "");
        if (result < 0 || macros_skipping(walk->macros))
            return result;
    }
    if (token_is(word, "include") || token_is(word, "import"))
        return follow_include(walk, includer, directive, operand);
    if (token_is(word, "include_next"))
        return refuse(walk, directive, "depends on the order of the include folders");
    if (!directive->replacement && strstr(operand, "__has_include"))
        return follow_queries(walk, includer, directive);
    return 0;
}

static int follow_header(struct walk *walk, struct header *header)
{
    if (!header->outline && make_outline(header, walk->headers.arena) < 0)
        return -ENOMEM;
    struct outline *outline = header->outline;
    if (outline->is_open || (outline->has_been_read && !walk->macros))
        return 0;
    if (walk->depth > DEEPEST_INCLUDE)
        return error_set(walk->error, -E2BIG, "its headers are nested more than %d deep",
                         DEEPEST_INCLUDE);
    outline->is_open = outline->has_been_read = true;
    walk->depth++;
    int result = 0;
    for (struct directive *directive = outline->first; directive && result == 0;
         directive = directive->next)
        result = follow_directive(walk, header, directive);
    walk->depth--;
    outline->is_open = false;
    return result;
}

static int follow_include_option(struct walk *walk, struct build_option *option)
{
    struct header *found;
    int result =
        headers_find(&walk->headers, &walk->program, option->value, true, &found, walk->error);
    if (result < 0)
        return result;
    result =
        keep(walk, text_format("%s %s", option->flag, found ? found->flat_name : "eoffload-absent"),
             &option->written);
    return result == 0 && found ? follow_header(walk, found) : result;
}

static int follow_program(struct walk *walk, struct build_option *options)
{
    int result = 0;
    for (struct build_option *option = options; option && result == 0; option = option->next) {
        if (option->kind == BUILD_OPTION_INCLUDE)
            result = follow_include_option(walk, option);
    }
    return result == 0 ? follow_header(walk, &walk->program) : result;
}

static int start_macros(struct walk *walk, const struct build_option *option)
{
    struct macros *macros = walk->macros = arena_allocate(walk->headers.arena, sizeof *macros);
    if (!macros)
        return -ENOMEM;
    macros->arena = walk->headers.arena;
    int result = 0;
    for (; option && result == 0; option = option->next) {
        if (option->kind == BUILD_OPTION_UNDEFINE)
            result = macros_undefine(macros, option->value);
        if (option->kind != BUILD_OPTION_DEFINE)
            continue;
        result = macros_define(macros, option->value, false);
        if (result == 0 && strcmp(option->value, option->quoted_value) != 0)
            result = macros_define(macros, option->quoted_value, true);
    }
    return result;
}

/* A replacement is followed by as many line endings as the original held. */
static void write_replacement(FILE *stream, const struct header *header,
                              const struct directive *directive)
{
    fputs(directive->replacement, stream);
    for (size_t i = directive->line.start; i < directive->line.end; i++) {
        if (header->bytes[i] == '\n' || (header->bytes[i] == '\r' && header->bytes[i + 1] != '\n'))
            fputs(" \\\n ", stream);
    }
}

static int rewrite(const struct header *header, struct recipe_text *text)
{
    if (header->flat_name && !(text->name = strdup(header->flat_name)))
        return -ENOMEM;
    FILE *stream = open_memstream(&text->bytes, &text->size);
    if (!stream)
        return -ENOMEM;
    size_t copied = 0;
    for (const struct directive *directive = header->outline ? header->outline->first : NULL;
         directive; directive = directive->next) {
        if (!directive->replacement)
            continue;
        fwrite(header->bytes + copied, 1, directive->line.start - copied, stream);
        write_replacement(stream, header, directive);
        copied = directive->line.end;
    }
    fwrite(header->bytes + copied, 1, header->size - copied, stream);
    return !text_close_stream(stream) ? -ENOMEM : 0;
}

int includes_gather(const struct recipe_request *request, struct build_option *options,
                    struct arena *arena, struct recipe *recipe, struct error *error)
{
    struct walk walk = {
        .headers = {.arena = arena, .request = request, .options = options},
        .program = {.bytes = arena_copy(arena, request->text.bytes, request->text.size),
                    .size = request->text.size},
        .error = error,
    };
    int result = walk.program.bytes ? follow_program(&walk, options) : -ENOMEM;
    if (result == NEEDS_MACROS && (result = start_macros(&walk, options)) == 0)
        result = follow_program(&walk, options);
    if (result < 0)
        return result;

    recipe->headers = calloc(walk.headers.count + 1, sizeof *recipe->headers);
    result = recipe->headers ? rewrite(&walk.program, &recipe->text) : -ENOMEM;
    for (struct header *header = walk.headers.first; header && result == 0; header = header->next)
        result = rewrite(header, &recipe->headers[recipe->header_count++]);
    return result;
}
