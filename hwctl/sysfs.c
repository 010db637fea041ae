#include "hwctl/sysfs.h"

#include "common/text.h"
#include "hwctl/cpus.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>

const char *sysfs_path(struct sysfs_path *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if ((size_t)vsnprintf(path->text, sizeof path->text, format, arguments) >= sizeof path->text)
        path->text[0] = '\0';
    va_end(arguments);
    return path->text;
}

bool sysfs_exists(const char *folder, const char *name)
{
    struct sysfs_path path;
    return access(sysfs_path(&path, "%s/%s", folder, name), F_OK) == 0;
}

static int open_file(const char *folder, const char *name, int access_mode)
{
    struct sysfs_path path;
    return open(sysfs_path(&path, "%s/%s", folder, name), access_mode | O_CLOEXEC | O_NONBLOCK);
}

int sysfs_read(const char *folder, const char *name, struct sysfs_text *contents)
{
    contents->text[0] = '\0';
    AUTO_CLOSE int fd = open_file(folder, name, O_RDONLY);
    if (fd < 0)
        return -errno;
    ssize_t length = TEMP_FAILURE_RETRY(read(fd, contents->text, sizeof contents->text - 1));
    if (length < 0)
        return -errno;
    contents->text[length] = '\0';
    text_trim(contents->text);
    return 0;
}

int sysfs_read_number(const char *folder, const char *name, int64_t *value)
{
    struct sysfs_text contents;
    int result = sysfs_read(folder, name, &contents);
    if (result < 0)
        return result;
    bool negative = contents.text[0] == '-';
    uint64_t size;
    if (text_parse_unsigned(contents.text + negative, &size) < 0 || size > INT64_MAX)
        return -EBADMSG;
    *value = negative ? -(int64_t)size : (int64_t)size;
    return 0;
}

int sysfs_read_u32(const char *folder, const char *name, uint32_t *value)
{
    int64_t number = 0;
    int result = sysfs_read_number(folder, name, &number);
    if (result < 0)
        return result;
    if (number < 0 || number > UINT32_MAX)
        return -EBADMSG;
    *value = (uint32_t)number;
    return 0;
}

int sysfs_read_cpus(const char *folder, const char *name, cpu_set_t *cpus)
{
    struct sysfs_text contents;
    int result = sysfs_read(folder, name, &contents);
    if (result == 0)
        result = cpus_parse(contents.text, cpus);
    if (result < 0)
        CPU_ZERO(cpus);
    return result;
}

int sysfs_write_u32(const char *folder, const char *name, uint32_t value)
{
    char line[16];
    int length = snprintf(line, sizeof line, "%" PRIu32 "\n", value);
    AUTO_CLOSE int fd = open_file(folder, name, O_WRONLY);
    if (fd < 0)
        return -errno;
    ssize_t count = TEMP_FAILURE_RETRY(write(fd, line, (size_t)length));
    if (count != length)
        return count < 0 ? -errno : -EIO;
    /* Only a tree of ordinary files needs this. O_TRUNC would let its readers see an empty file. */
    UNUSED int ignored = ftruncate(fd, length);
    return 0;
}
