#include "predictor/offload/state.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"
#include "predictor/offload/state_format.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>

#define MOST_BYTES (16 * MIB)
#define LONGEST_NAME 100
#define LOCK_TRIES 200
#define LOCK_PAUSE_NS (5 * NS_PER_MS)

char *state_path(const char *program)
{
    AUTO_FREE char *name = text_format("scheduler/%.*s.json", LONGEST_NAME, program);
    if (!name)
        return NULL;
    for (char *slash = strchr(name, '/'); (slash = strchr(slash + 1, '/'));)
        *slash = '_';
    return file_user_path(USER_STATE, name);
}

static int set_aside(const char *path, struct error *error)
{
    AUTO_FREE char *aside = text_format("%s.damaged", path);
    if (!aside || (rename(path, aside) < 0 && errno != ENOENT))
        return error_set(error, -errno, "learned state \"%s\" is damaged; remove it", path);
    log_warn("learned state \"%s\" is damaged; it is now \"%s\", and learning starts anew", path,
             aside);
    return 0;
}

int state_load(const char *path, struct knowledge *knowledge, double now, struct error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int result = file_read(path, MOST_BYTES, &text, &size);
    if (result == 0)
        result = state_format_parse(text, size, knowledge, now);
    if (result == 0 || result == -ENOENT)
        return 0;
    if (result == -EILSEQ || result == -EFBIG)
        return set_aside(path, error);
    if (result == -EPROTO)
        return error_set(error, result,
                         "learned state \"%s\" is from a later eoffload, and is left alone", path);
    return error_set(error, result, "cannot read learned state \"%s\": %s", path,
                     strerror(-result));
}

/* Returns the locked folder of `path`, or a negative errno. A holder that has been stopped must not
 * hang this program, and some file systems have no locks: both leave it unlocked, which at worst
 * loses what another process has just learned. */
static int lock_folder(const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    if (!copy)
        return -ENOMEM;
    const char *folder = dirname(copy);
    int result = file_make_directories(folder, 0700);
    if (result < 0)
        return result;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    struct timespec pause = clock_timespec(LOCK_PAUSE_NS);
    for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; i++)
        nanosleep(&pause, NULL);
    return fd;
}

static int write_state(const char *path, const struct knowledge *knowledge)
{
    AUTO_FREE char *text = state_format_print(knowledge);
    return text ? file_write_atomic(path, text, strlen(text), 0600) : -ENOMEM;
}

int state_save(const char *path, struct knowledge *knowledge, double now, struct error *error)
{
    AUTO_CLOSE int lock = lock_folder(path);
    int result = MIN(lock, 0);
    if (result == 0) {
        double credit = knowledge->credit, debt = knowledge->debt, asking = knowledge->asking;
        result = state_load(path, knowledge, now, error);
        knowledge->credit = credit;
        knowledge->debt = debt;
        knowledge->asking = asking;
        if (result < 0)
            return result;
        result = write_state(path, knowledge);
        /* A child forked meanwhile would keep the lock alive. */
        flock(lock, LOCK_UN);
    }
    if (result < 0)
        error_format(error, "cannot save learned state \"%s\": %s", path, strerror(-result));
    return result;
}
