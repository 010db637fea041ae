#include "preload/opencl/source/headers.h"

#include "common/file.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* The file's own name is kept in it, so that a build log still makes sense. */
static char *make_flat_name(struct headers *headers, const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    char name[96];
    snprintf(name, sizeof name, "eoffload%zu-%.64s", headers->count, basename(path));
    for (char *at = name; *(at += strspn(at, plain));)
        *at = '_';
    return arena_copy(headers->arena, name, strlen(name));
}

static int check_limits(const struct headers *headers, const char *path, uint64_t size,
                        struct error *error)
{
    if (headers->count == HEADERS_MOST)
        return error_set(error, -E2BIG, "it includes more than %d headers", HEADERS_MOST);
    if (size > HEADERS_MOST_BYTES - headers->bytes)
        return error_set(error, -E2BIG, "with \"%s\", its headers come to more than %zu MiB", path,
                         HEADERS_MOST_BYTES / MIB);
    return 0;
}

static struct header *find_known(const struct headers *headers, const struct header *wanted)
{
    struct header *header = headers->first;
    while (header && (header->embedded != wanted->embedded || header->device != wanted->device ||
                      header->inode != wanted->inode))
        header = header->next;
    return header;
}

static int add(struct headers *headers, const struct header *model, struct header **added)
{
    struct header *header = arena_allocate(headers->arena, sizeof *header);
    if (!header)
        return -ENOMEM;
    *header = *model;
    header->path = arena_copy(headers->arena, model->path, strlen(model->path));
    header->bytes = arena_copy(headers->arena, model->bytes, model->size);
    header->flat_name = make_flat_name(headers, model->path);
    if (!header->path || !header->bytes || !header->flat_name)
        return -ENOMEM;
    struct header **end = &headers->first;
    while (*end)
        end = &(*end)->next;
    *added = *end = header;
    headers->count++;
    headers->bytes += header->size;
    return 0;
}

static int try_file(struct headers *headers, const char *path, struct header **found,
                    struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0 || S_ISDIR(status.st_mode))
        return 0;
    /* Opening a pipe could block, and reading one would take its text from the local compiler. */
    if (!S_ISREG(status.st_mode))
        return error_set(error, -ENOTSUP, "its header \"%s\" is not a regular file", path);
    struct header model = {.path = path, .device = status.st_dev, .inode = status.st_ino};
    if ((*found = find_known(headers, &model)))
        return 0;
    int result = check_limits(headers, path, (uint64_t)status.st_size, error);
    if (result < 0)
        return result;

    AUTO_FREE char *bytes = NULL;
    result = file_read(path, HEADERS_MOST_BYTES - headers->bytes, &bytes, &model.size);
    if (result < 0)
        return error_set(error, result == -ENOMEM ? result : -ENOTSUP,
                         "its header \"%s\" cannot be read: %s", path, strerror(-result));
    model.bytes = bytes;
    return add(headers, &model, found);
}

/* Removes ".", ".." and doubled slashes from a relative path, in place. */
static void normalize(char *path)
{
    char *end = path;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t size = strcspn(part, "/");
        if (size == 2 && strncmp(part, "..", 2) == 0 && end > path) {
            char *slash = memrchr(path, '/', (size_t)(end - path));
            end = slash ? slash : path;
        } else if (size != 1 || *part != '.') {
            if (end > path)
                *end++ = '/';
            end = (char *)memmove(end, part, size) + size;
        }
        part += size;
    }
    *end = '\0';
}

static int try_embedded(struct headers *headers, const char *path, struct header **found,
                        struct error *error)
{
    AUTO_FREE char *wanted = strdup(path);
    if (!wanted)
        return -ENOMEM;
    normalize(wanted);
    for (size_t i = 0; i < headers->request->embedded_count; i++) {
        const struct recipe_text *text = &headers->request->embedded[i];
        AUTO_FREE char *name = strdup(text->name);
        if (!name)
            return -ENOMEM;
        normalize(name);
        if (strcmp(name, wanted) != 0)
            continue;
        struct header model = {
            .path = name, .bytes = text->bytes, .size = text->size, .embedded = text};
        if ((*found = find_known(headers, &model)))
            return 0;
        int result = check_limits(headers, name, text->size, error);
        return result < 0 ? result : add(headers, &model, found);
    }
    return 0;
}

static int try_beside(struct headers *headers, const struct header *includer, const char *name,
                      struct header **found, struct error *error)
{
    int folder_size = (int)(basename(includer->path) - includer->path);
    AUTO_FREE char *path = text_format("%.*s%s", folder_size, includer->path, name);
    if (!path)
        return -ENOMEM;
    return (includer->embedded ? try_embedded : try_file)(headers, path, found, error);
}

static int try_folders(struct headers *headers, enum build_option_kind kind, const char *name,
                       struct header **found, struct error *error)
{
    int result = 0;
    for (const struct build_option *option = headers->options; option && !result && !*found;
         option = option->next) {
        if (option->kind != kind || !option->value[0])
            continue;
        AUTO_FREE char *path = text_format("%s/%s", option->value, name);
        result = path ? try_file(headers, path, found, error) : -ENOMEM;
    }
    return result;
}

int headers_find(struct headers *headers, const struct header *includer, const char *name,
                 bool is_quoted, struct header **found, struct error *error)
{
    *found = NULL;
    if (name[0] == '/')
        return try_file(headers, name, found, error);
    int result =
        is_quoted && includer->path ? try_beside(headers, includer, name, found, error) : 0;
    if (!result && !*found)
        result = try_embedded(headers, name, found, error);
    if (!result && !*found)
        result = try_file(headers, name, found, error);
    for (enum build_option_kind kind = is_quoted ? BUILD_OPTION_QUOTE_FOLDER : BUILD_OPTION_FOLDER;
         kind <= BUILD_OPTION_LAST_FOLDER && !result && !*found; kind++)
        result = try_folders(headers, kind, name, found, error);
    return result;
}
