/* The functions of key.h that read and write files. */
#include "wire/key.h"

#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#define KEY_FILE_LIMIT MIB
#define SERVER_FILE "rpcd.key"

struct secret_text {
    char *bytes;
    size_t size;
};

#define AUTO_WIPE_TEXT __attribute__((cleanup(wipe_text)))

static void wipe_text(struct secret_text *text)
{
    if (text->bytes)
        explicit_bzero(text->bytes, text->size);
    free(text->bytes);
}

char *key_file_of_server(void)
{
    bool is_service = geteuid() == 0 && !secure_getenv("XDG_CONFIG_HOME");
    return is_service ? strdup("/etc/eoffload/" SERVER_FILE)
                      : file_user_path(USER_CONFIG, SERVER_FILE);
}

int key_create_file(const char *path, const char *name, struct error *error)
{
    AUTO_WIPE_KEY struct key key = {0};
    if (getentropy(key.secret, sizeof key.secret) < 0 ||
        key_from_secret(&key, key.secret, name) < 0)
        return error_set(error, -EIO, "cannot make a random key");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        return error_set(error, -EEXIST, "\"%s\" exists; remove it first to make a new key", path);
    if (fd < 0)
        return error_set(error, -errno, "cannot create key file \"%s\": %m", path);

    char line[KEY_LINE_SIZE];
    int result = file_write_all(fd, line, key_format_line(&key, line));
    explicit_bzero(line, sizeof line);
    if (result == 0 && (fchmod(fd, 0600) < 0 || fsync(fd) < 0))
        result = -errno;
    if (result == 0)
        return 0;
    unlink(path);
    return error_set(error, result, "cannot write key file \"%s\": %s", path, strerror(-result));
}

static int read_text(const char *path, struct secret_text *text, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set(error, -errno, "cannot read key file \"%s\": %m", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, -EINVAL, "key file \"%s\" is not a regular file", path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return error_set(error, -EPERM, "key file \"%s\" is %s by others; run chmod 600 %s", path,
                         status.st_mode & (S_IRGRP | S_IROTH) ? "readable" : "accessible", path);
    int result = file_read(path, KEY_FILE_LIMIT, &text->bytes, &text->size);
    if (result < 0)
        return error_set(error, result, "cannot read key file \"%s\": %s", path, strerror(-result));
    if (text_accept_file(text->bytes, &text->size) < 0)
        return error_set(error, -EINVAL,
                         "key file \"%s\" is not text; make one with eoffload keygen", path);
    return 0;
}

/* Returns 1 for a key, 0 for a blank line or a comment, or -EINVAL. */
static int read_line(char *line, size_t number, const char *path, struct key *key,
                     struct error *error)
{
    line = text_trim(line);
    if (!line[0] || line[0] == '#')
        return 0;
    const char *fault = key_parse_line(line, key);
    return fault ? error_set(error, -EINVAL, "line %zu of key file \"%s\" %s", number, path, fault)
                 : 1;
}

int key_ring_add_file(struct key_ring *ring, const char *path, struct error *error)
{
    AUTO_WIPE_TEXT struct secret_text text = {0};
    AUTO_WIPE_KEY struct key key = {0};
    int result = read_text(path, &text, error);
    char *rest = text.bytes, *line;
    for (size_t number = 1; result >= 0 && (line = text_next_line(&rest)); number++) {
        result = read_line(line, number, path, &key, error);
        if (result > 0 && key_ring_add(ring, &key) < 0)
            return error_set(error, -ENOMEM, "out of memory");
    }
    return MIN(result, 0);
}

static int load(const char *path, const char *name, bool or_first, struct key *key,
                struct error *error)
{
    AUTO_CLEAR_RING struct key_ring ring = {0};
    int result = key_ring_add_file(&ring, path, error);
    if (result < 0)
        return result;
    const struct key *found = key_ring_find_named(&ring, name);
    if (!found && (!or_first || ring.count == 0))
        return error_set(error, -ENOKEY,
                         "key file \"%s\" holds no key; make one with eoffload keygen", path);
    *key = found ? *found : ring.keys[0];
    return 0;
}

int key_load_for(const struct settings *settings, const struct address *server, struct key *key,
                 struct error *error)
{
    char text[ADDRESS_LONGEST_TEXT], name[KEY_NAME_LENGTH + 1];
    key_name_after_server(name, address_text(server, text));
    AUTO_FREE char *paired = settings_is_variable(settings, SETTING_KEY_FILE)
                                 ? NULL
                                 : file_user_path(USER_CONFIG, KEY_PAIRED_FILE);
    int result =
        paired && access(paired, F_OK) == 0 ? load(paired, name, false, key, error) : -ENOKEY;
    if (result != -ENOKEY)
        return result;
    const char *path = settings_get(settings, SETTING_KEY_FILE);
    if (!path)
        return error_set(error, -ENOKEY,
                         "no key is set; pair with the server, name its key file in "
                         "EOFFLOAD_KEY_FILE, or set EOFFLOAD_INSECURE=1 for a server run with "
                         "--insecure");
    return load(path, name, true, key, error);
}

/* Copies the lines that stay to `*end`, and returns how many did not. */
static int copy_lines(char *text, const char *unwanted, const char *path, char **end,
                      struct error *error)
{
    AUTO_WIPE_KEY struct key key = {0};
    int removed = 0;
    char *line;
    for (size_t number = 1; (line = text_next_line(&text)); number++) {
        char *next = stpcpy(stpcpy(*end, line), "\n");
        int result = read_line(line, number, path, &key, error);
        if (result < 0)
            return result;
        if (result > 0 && unwanted && key_is_called(&key, unwanted))
            removed++;
        else
            *end = next;
    }
    return removed;
}

/* The folder is what is locked, as the file gets replaced. */
static int lock_folder(const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    const char *folder = copy ? dirname(copy) : NULL;
    if (!folder || file_make_directories(folder, 0755) < 0)
        return -1;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

/* Root may be changing the file of the user who runs rpcd. */
static int replace_file(const char *path, const char *bytes, size_t size, struct error *error)
{
    struct stat old;
    bool keeps_owner = stat(path, &old) == 0 && old.st_uid != geteuid();
    int result = file_write_atomic(path, bytes, size, 0600);
    if (result == 0 && keeps_owner && chown(path, old.st_uid, old.st_gid) < 0)
        result = -errno;
    if (result < 0)
        return error_set(error, result, "cannot write key file \"%s\": %s", path,
                         strerror(-result));
    return 0;
}

int key_file_change(const char *path, const char *unwanted, const struct key *added,
                    struct error *error)
{
    UNUSED AUTO_CLOSE int lock = lock_folder(path);
    AUTO_WIPE_TEXT struct secret_text old = {0};
    int result = read_text(path, &old, error);
    if (result < 0 && result != -ENOENT)
        return result;
    AUTO_WIPE_TEXT struct secret_text new = {.size = old.size + 2 + KEY_LINE_SIZE};
    char *end = new.bytes = malloc(new.size);
    if (!end)
        return error_set(error, -ENOMEM, "out of memory");
    int removed = old.bytes ? copy_lines(old.bytes, unwanted, path, &end, error) : 0;
    if (removed < 0)
        return removed;
    if (added)
        end += key_format_line(added, end);
    result = replace_file(path, new.bytes, (size_t)(end - new.bytes), error);
    return result < 0 ? result : removed;
}
