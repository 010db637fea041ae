#include "rpcd/listener/gpus.h"

#include "common/file.h"
#include "common/text.h"

#include <glob.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#define NVIDIA 0x10de
#define DISPLAY_CLASS 0x03

#define IN_GROUP "and put the workers' user in the groups render and video"

/* Other makers' display chips, such as a server's console, do not compute. */
static const struct maker {
    uint32_t vendor;
    const char *name, *remedy;
} makers[] = {
    {NVIDIA, "an NVIDIA",
     "install NVIDIA's OpenCL driver, and run \"nvidia-modprobe -u -c 0\" as root before rpcd"},
    {0x1002, "an AMD", "install ROCm's or Mesa's OpenCL driver, " IN_GROUP},
    {0x8086, "an Intel", "install intel-opencl-icd, " IN_GROUP},
};

static bool find(const char *pattern, glob_t *found)
{
    const char *sysfs = getenv("EOFFLOAD_SYSFS");
    AUTO_FREE char *path = text_format("%s/%s", sysfs && sysfs[0] ? sysfs : "/sys", pattern);
    return path && glob(path, 0, NULL, found) == 0;
}

static unsigned long read_number(const char *device, const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", device, name);
    AUTO_FREE char *text = NULL;
    return path && file_read(path, KIB, &text, NULL) == 0 ? strtoul(text, NULL, 16) : 0;
}

static bool is_present(uint32_t vendor)
{
    glob_t devices;
    if (!find("bus/pci/devices/*", &devices))
        return false;
    bool found = false;
    for (size_t i = 0; i < devices.gl_pathc && !found; i++)
        found = read_number(devices.gl_pathv[i], "class") >> 16 == DISPLAY_CLASS &&
                read_number(devices.gl_pathv[i], "vendor") == vendor;
    globfree(&devices);
    return found;
}

void gpus_prepare(void)
{
    char *const command[] = {"nvidia-modprobe", "-u", "-c", "0", NULL};
    pid_t child;
    if ((access("/dev/nvidia-uvm", F_OK) < 0 || access("/dev/nvidia0", F_OK) < 0) &&
        is_present(NVIDIA) && posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0)
        waitpid(child, NULL, 0);
}

static bool is_usable(const struct usable_gpus *usable, uint32_t vendor)
{
    for (size_t i = 0; i < MIN(usable->count, MOST_GPUS); i++) {
        if (usable->vendors[i] == vendor)
            return true;
    }
    return false;
}

/* A board's GPU is not on a PCI bus, and its vendor number says nothing. */
static void warn_of_built_in(void)
{
    glob_t nodes;
    if (!find("bus/platform/devices/*.gpu", &nodes) && !find("class/misc/mali*", &nodes))
        return;
    log_warn(
        "the GPU %s is present, but workers cannot use it; install its OpenCL driver, " IN_GROUP,
        basename(nodes.gl_pathv[0]));
    globfree(&nodes);
}

void gpus_warn_of_unusable(const struct usable_gpus *usable)
{
    for (const struct maker *maker = makers; maker < makers + ARRAY_SIZE(makers); maker++) {
        if (!is_usable(usable, maker->vendor) && is_present(maker->vendor))
            log_warn("%s GPU is present, but workers cannot use it; %s", maker->name,
                     maker->remedy);
    }
    if (usable->count == 0)
        warn_of_built_in();
}
