#include "common/line_slot.h"

#include "common/file.h"
#include "common/macros.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* The file may have been emptied or replaced since. */
static bool is_in_place(const struct line_slot *slot, int fd)
{
    size_t size = slot->line ? strlen(slot->line) : 0;
    AUTO_FREE char *found = size ? malloc(size) : NULL;
    return found && pread(fd, found, size, slot->offset) == (ssize_t)size &&
           memcmp(found, slot->line, size) == 0;
}

static int overwrite(const struct line_slot *slot, int fd)
{
    return lseek(fd, slot->offset, SEEK_SET) < 0
               ? -errno
               : file_write_all(fd, slot->line, strlen(slot->line));
}

static int append(struct line_slot *slot, const char *path, char *line)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    int result = fd < 0 ? -errno : file_write_all(fd, line, strlen(line));
    *slot = (struct line_slot){line, lseek(fd, 0, SEEK_CUR) - (off_t)strlen(line)};
    return result;
}

int line_slot_write(struct line_slot *slot, const char *path, const char *text, bool final)
{
    struct stat status;
    if (!final && stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || file_is_same(path, "/dev/stdout") ||
         file_is_same(path, "/dev/stderr")))
        return 0;
    AUTO_CLOSE int fd = slot->line ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    size_t size = strlen(text), room = fd >= 0 && is_in_place(slot, fd) ? strlen(slot->line) : 0;
    if (room)
        memset(slot->line, ' ', room);
    if (size < room) {
        memcpy(slot->line, text, size); /* NOLINT(bugprone-not-null-terminated-result) */
        slot->line[room - 1] = '\n';
        return overwrite(slot, fd);
    }

    struct line_slot outgrown = *slot;
    AUTO_FREE char *blanks = TAKE(slot->line);
    AUTO_FREE char *line = text_format("%-*s\n", final ? 0 : 2 * (int)size, text);
    int result = !line   ? -ENOMEM
                 : final ? file_append(path, line, strlen(line))
                         : append(slot, path, TAKE(line));
    return result == 0 && room && blanks ? overwrite(&outgrown, fd) : result;
}
