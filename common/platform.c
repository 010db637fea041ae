#include "common/platform.h"

#include "common/file.h"
#include "common/text.h"

#include <string.h>

#define MOST_BYTES (16 * MIB)
#define MOST_CHIPS 64

/* Returns malloc'd text, or NULL. The NULs between a device tree's strings become spaces. */
static char *read_text(const char *folder, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    char *text = NULL;
    size_t size = 0;
    if (path && file_read(path, MOST_BYTES, &text, &size) == 0) {
        for (char *end = text; (end = memchr(end, '\0', size - (size_t)(end - text)));)
            *end = ' ';
    }
    return text;
}

/* Names go into reports, so only plain ASCII is kept, and one space between words. */
static void copy_name(char *name, size_t size, const char *text)
{
    size_t length = 0;
    for (; text && *text && length + 1 < size; text++) {
        if (*text > ' ' && *text < '\x7f')
            name[length++] = *text;
        else if (length > 0 && name[length - 1] != ' ')
            name[length++] = ' ';
    }
    name[length - (length > 0 && name[length - 1] == ' ')] = '\0';
}

static void read_name(const char *sysfs, const char *file, char *name, size_t size)
{
    AUTO_FREE char *text = name[0] ? NULL : read_text(sysfs, file);
    if (text)
        copy_name(name, size, text);
}

static void take_cpu_field(struct platform *platform, const char *key, const char *value,
                           uint64_t *chips)
{
    unsigned number = (unsigned)strtoul(value, NULL, 0);
    if (strcmp(key, "processor") == 0) {
        platform->cpus++;
    } else if (strcmp(key, "model name") == 0) {
        copy_name(platform->processor, sizeof platform->processor, value);
    } else if (strcmp(key, "Model") == 0 && !platform->board[0]) {
        /* A Raspberry Pi repeats it here, where a container does not hide it. */
        copy_name(platform->board, sizeof platform->board, value);
    } else if (strcmp(key, "vendor_id") == 0) {
        platform->vendor = strcmp(value, "AuthenticAMD") == 0 ? PLATFORM_AMD : PLATFORM_INTEL;
    } else if (strcmp(key, "CPU implementer") == 0) {
        platform->vendor = PLATFORM_ARM;
        platform->family = number;
    } else if (strcmp(key, "cpu family") == 0) {
        platform->family = number;
    } else if (strcmp(key, "model") == 0 || strcmp(key, "CPU part") == 0) {
        platform->model = number;
    } else if (strcmp(key, "physical id") == 0) {
        *chips |= UINT64_C(1) << number % MOST_CHIPS;
    } else if (strcmp(key, "cpu cores") == 0) {
        platform->cores = number;
    } else if (strcmp(key, "flags") == 0) {
        platform->is_virtual = strstr(value, "hypervisor");
    }
}

static void read_processors(const char *proc, struct platform *platform)
{
    AUTO_FREE char *text = read_text(proc, "cpuinfo");
    uint64_t chips = 0;
    for (char *rest = text, *value; rest && (value = text_next_line(&rest));) {
        char *key = strsep(&value, ":");
        if (value)
            take_cpu_field(platform, text_trim(key), text_trim(value), &chips);
    }
    if (platform->cpus == 0)
        platform->cpus = (unsigned)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    platform->chips = (unsigned)MAX(__builtin_popcountll(chips), 1);
    platform->cores *= platform->chips;
    if (platform->cores == 0 || platform->cores > platform->cpus)
        platform->cores = platform->cpus;
}

/* Only x86 has a flag for it. */
static bool has_a_hypervisors_name(const char *sysfs, const struct platform *platform)
{
    static const char *const signs[] = {"QEMU",           "KVM",       "virt",
                                        "VMware",         "Xen",       "Amazon",
                                        "Google Compute", "Parallels", "OpenStack"};
    if (platform_is_x86(platform))
        return false;
    char maker[80] = "";
    read_name(sysfs, "class/dmi/id/sys_vendor", maker, sizeof maker);
    bool has_sign = strstr(platform->compatible, "dummy-virt");
    for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
        has_sign |= strcasestr(platform->board, signs[i]) || strcasestr(maker, signs[i]);
    return has_sign && !strstr(platform->board, "metal");
}

void platform_read(const char *sysfs, struct platform *platform)
{
    *platform = (struct platform){0};
    sysfs = sysfs ? sysfs : "/sys";
    AUTO_FREE char *beside = text_format("%s/../proc", sysfs);
    const char *proc = beside && access(beside, F_OK) == 0 ? beside : "/proc";

    read_name(sysfs, "firmware/devicetree/base/model", platform->board, sizeof platform->board);
    read_name(sysfs, "firmware/devicetree/base/compatible", platform->compatible,
              sizeof platform->compatible);
    read_processors(proc, platform);
    read_name(sysfs, "class/dmi/id/product_name", platform->board, sizeof platform->board);
    platform->is_virtual |= has_a_hypervisors_name(sysfs, platform);

    AUTO_FREE char *memory = read_text(proc, "meminfo");
    const char *total = memory ? strstr(memory, "MemTotal:") : NULL;
    if (total)
        platform->memory_gib = (double)strtoull(total + strlen("MemTotal:"), NULL, 10) / MIB;
}

bool platform_is_x86(const struct platform *platform)
{
    return platform->vendor == PLATFORM_INTEL || platform->vendor == PLATFORM_AMD;
}

void platform_name_kind(const struct platform *platform, char kind[PLATFORM_LONGEST_KIND + 1])
{
    /* One core's design runs at many speeds, which an Arm processor's name does not tell. */
    const char *name =
        platform_is_x86(platform) || !platform->board[0] ? platform->processor : platform->board;
    const char *revision = strstr(name, " Rev ");
    snprintf(kind, PLATFORM_LONGEST_KIND + 1, "%.*s (family %u, model %u) with %u %sCPU%s",
             revision ? (int)(revision - name) : (int)sizeof platform->board,
             *name ? name : "a processor", platform->family, platform->model, platform->cpus,
             platform->is_virtual ? "virtual " : "", platform->cpus == 1 ? "" : "s");
}
