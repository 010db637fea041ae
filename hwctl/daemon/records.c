#include "hwctl/daemon/records.h"

#include "common/file.h"
#include "common/log.h"
#include "common/text.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <glob.h>
#include <string.h>

#define RECORD_VERSION 1
#define MOST_RECORD_BYTES (16 * MIB)

static const char *record_folder;
static struct sysfs_text boot_id;

int records_open(const char *folder, struct error *error)
{
    record_folder = folder;
    int result = sysfs_read("/proc/sys/kernel/random", "boot_id", &boot_id);
    if (result < 0)
        return error_set(error, result, "cannot read the boot id in /proc: %s", strerror(-result));
    return 0;
}

static const char *record_path(struct sysfs_path *path, const char *kind, unsigned number)
{
    return sysfs_path(path, "%s/%s-%u.json", record_folder, kind, number);
}

int records_put(const char *kind, unsigned number, json_t *record, struct error *error)
{
    bool stamped = json_object_set_new(record, "version", json_integer(RECORD_VERSION)) == 0 &&
                   json_object_set_new(record, "boot_id", json_string(boot_id.text)) == 0;
    AUTO_FREE char *object = stamped ? json_dumps(record, JSON_COMPACT) : NULL;
    json_decref(record);
    /* The newline comes first, to end a line that a full disk has cut short. */
    AUTO_FREE char *line = object ? text_format("\n%s", object) : NULL;
    struct sysfs_path path;
    record_path(&path, kind, number);
    int result = line ? file_append(path.text, line, strlen(line)) : -ENOMEM;
    if (result < 0)
        return error_set(error, result, "cannot save the original values in %s: %s", path.text,
                         strerror(-result));
    return 0;
}

void records_drop(const char *kind, unsigned number)
{
    struct sysfs_path path;
    unlink(record_path(&path, kind, number));
}

static json_t *read_last_whole_line(const char *path)
{
    AUTO_FREE char *text = NULL;
    if (file_read(path, MOST_RECORD_BYTES, &text, NULL) < 0)
        return NULL;
    json_t *last = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        json_t *record = json_loads(line, 0, NULL);
        if (record) {
            json_decref(last);
            last = record;
        }
    }
    return last;
}

static void recover_file(const char *path, int (*recover)(json_t *record))
{
    json_t *record = read_last_whole_line(path);
    int version = 0;
    const char *boot = "";
    json_unpack(record, "{s:i, s:s}", "version", &version, "boot_id", &boot);
    bool this_boot = strcmp(boot, boot_id.text) == 0;
    if (this_boot && version > RECORD_VERSION)
        log_warn("%s is from a later release; run that one to restore it", path);
    else if (!this_boot || recover(record) < 0)
        unlink(path);
    json_decref(record);
}

void records_recover(const char *kind, int (*recover)(json_t *record))
{
    struct sysfs_path pattern;
    glob_t found;
    if (glob(sysfs_path(&pattern, "%s/%s-*.json", record_folder, kind), 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        recover_file(found.gl_pathv[i], recover);
    globfree(&found);
}
