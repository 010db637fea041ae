#include "common/file.h"

#include "common/array.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

int file_read(const char *path, size_t limit, char **data, size_t *size)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    /* Files in /sys claim a page, whatever they hold. */
    if (S_ISREG(status.st_mode) && (uint64_t)status.st_size > MAX(limit, 64 * KIB))
        return -EFBIG;

    AUTO_FREE char *bytes = NULL;
    size_t capacity = 0, length = 0;
    for (;;) {
        if (ARRAY_RESERVE(bytes, capacity, MAX(length, (size_t)status.st_size) + 256) < 0)
            return -ENOMEM;
        ssize_t count = read(fd, bytes + length, capacity - length - 1);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -errno;
        length += (size_t)MAX(count, 0);
        if (length > limit)
            return -EFBIG;
    }
    bytes[length] = '\0';
    *data = TAKE(bytes);
    if (size)
        *size = length;
    return 0;
}

int file_read_text(const char *path, size_t limit, char **text, struct error *error)
{
    size_t size = 0;
    *text = NULL;
    int result = file_read(path, limit, text, &size);
    if (result == 0)
        result = text_accept_file(*text, &size);
    if (result == -EFBIG)
        return error_set(error, result, "%s is larger than the limit of %zu bytes", path, limit);
    if (result == -EILSEQ)
        return error_set(error, result, "%s is not text, or is UTF-16; save it as UTF-8", path);
    if (result < 0)
        return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
    return 0;
}

int file_write_all(int fd, const void *data, size_t size)
{
    sigset_t raised, previous;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &previous);

    int result = 0;
    for (size_t done = 0; done < size && result == 0;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            result = -errno;
    }
    if (result == -EPIPE || result == -EFBIG) {
        sigdelset(&raised, result == -EPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return result;
}

static void sync_parent(const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    AUTO_CLOSE int fd = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd >= 0)
        fsync(fd);
}

static int replace(const char *path, const void *data, size_t size, mode_t mode)
{
    AUTO_FREE char *temporary =
        text_format("%s.%d.%" PRIx64 ".tmp", path, getpid(), clock_now_ns());
    if (!temporary)
        return -ENOMEM;
    AUTO_CLOSE int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return -errno;
    int result = file_write_all(fd, data, size);
    if (result == 0 && (fsync(fd) < 0 || rename(temporary, path) < 0))
        result = -errno;
    if (result < 0)
        unlink(temporary);
    else
        sync_parent(path);
    return result;
}

static bool are_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int file_write_atomic(const char *path, const void *data, size_t size, mode_t mode)
{
    struct stat status, stream;
    if (stat(path, &status) < 0)
        return replace(path, data, size, mode);
    if (!S_ISREG(status.st_mode))
        return file_append(path, data, size);
    /* /dev/stdout leads to a regular file where the shell has redirected it. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fstat(fd, &stream) == 0 && are_same(&status, &stream))
            return file_write_all(fd, data, size);
    }
    AUTO_FREE char *target = realpath(path, NULL);
    return target ? replace(target, data, size, mode & status.st_mode) : -errno;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           are_same(&first, &second);
}

char *file_absolute_path(const char *path)
{
    AUTO_FREE char *folder = path && path[0] != '/' ? getcwd(NULL, 0) : NULL;
    return folder ? text_format("%s/%s", folder, path) : path ? strdup(path) : NULL;
}

const char *file_temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && folder[0] == '/' ? folder : "/tmp";
}

int file_append(const char *path, const void *data, size_t size)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return fd < 0 ? -errno : file_write_all(fd, data, size);
}

int file_make_directories(const char *path, mode_t mode)
{
    AUTO_FREE char *partial = text_format("%s/", path);
    if (!partial)
        return -ENOMEM;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, mode) < 0 && errno != EEXIST)
            return -errno;
        *slash = '/';
    }
    return 0;
}

char *file_user_path(enum user_directory directory, const char *name)
{
    static const struct {
        const char *variable, *under_home;
    } places[] = {
        [USER_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
        [USER_STATE] = {"XDG_STATE_HOME", ".local/state"},
        [USER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
    };
    const char *base = secure_getenv(places[directory].variable);
    if (base && base[0] == '/')
        return text_format("%s/eoffload/%s", base, name);
    const char *home = secure_getenv("HOME");
    if (!home || !home[0])
        return NULL;
    return text_format("%s/%s/eoffload/%s", home, places[directory].under_home, name);
}
