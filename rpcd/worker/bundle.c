#include "rpcd/worker/bundle.h"

#include "common/file.h"
#include "rpcd/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#define MOST_HEADERS 16384
#define DEEPEST 64

static bool stays_inside(const char *path)
{
    for (size_t depth = 0; depth < DEEPEST; depth++) {
        size_t length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") >= length)
            return false;
        if (!path[length])
            return true;
        path += length + 1;
    }
    return false;
}

/* Of two with one path the first counts, as it does among clCompileProgram's headers. */
static int write_header(const Wire__Header *header)
{
    AUTO_FREE char *copy = strdup(header->path);
    int result = copy ? file_make_directories(dirname(copy), 0700) : -ENOMEM;
    if (result < 0)
        return result;
    AUTO_CLOSE int fd = open(header->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? 0 : -errno;
    return file_write_all(fd, header->text.data, header->text.len);
}

int bundle_lay_out(Wire__Header *const *headers, size_t count, struct error *error)
{
    if (count > MOST_HEADERS)
        return error_set(error, -E2BIG, "a build may have %d headers at most", MOST_HEADERS);
    for (size_t i = 0; i < count; i++) {
        const char *path = headers[i]->path;
        if (!stays_inside(path))
            return error_set(error, -EINVAL, "header \"%.200s\" is not a plain relative path",
                             path);
        int result = write_header(headers[i]);
        if (result < 0)
            return error_set(error, result, "cannot store header \"%.200s\": %s", path,
                             strerror(-result));
    }
    return 0;
}

void bundle_clear(void)
{
    tree_empty(AT_FDCWD, ".");
}
