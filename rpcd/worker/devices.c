#include "rpcd/worker/devices.h"

#include "common/text.h"

#include <errno.h>
#include <string.h>

#define MOST_PLATFORMS 16

struct candidate {
    cl_platform_id platform;
    cl_device_id id;
    cl_device_type type;
    char name[256];
    char platform_name[256];
    char version[256];
};

struct candidates {
    struct candidate all[MOST_DEVICES];
    size_t count;
};

static void list_platform(struct candidates *candidates, cl_platform_id platform)
{
    cl_device_id ids[MOST_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && candidates->count < MOST_DEVICES; i++) {
        struct candidate *next = &candidates->all[candidates->count++];
        *next = (struct candidate){.platform = platform, .id = ids[i]};
        clGetDeviceInfo(ids[i], CL_DEVICE_TYPE, sizeof next->type, &next->type, NULL);
        clGetDeviceInfo(ids[i], CL_DEVICE_NAME, sizeof next->name - 1, next->name, NULL);
        clGetDeviceInfo(ids[i], CL_DEVICE_VERSION, sizeof next->version - 1, next->version, NULL);
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof next->platform_name - 1,
                          next->platform_name, NULL);
    }
}

static void list_all(struct candidates *candidates)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    candidates->count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < MIN(count, MOST_PLATFORMS); i++)
        list_platform(candidates, platforms[i]);
}

static bool matches(const struct candidate *candidate, size_t position, const char *which)
{
    static const char *const type_names[] = {"gpu", "cpu", "accelerator", NULL};
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU,
                                           CL_DEVICE_TYPE_ACCELERATOR};
    int type = text_find_name(type_names, which);
    uint64_t number;
    if (type >= 0)
        return candidate->type & types[type];
    if (text_parse_unsigned(which, &number) == 0 && number < MOST_DEVICES)
        return number == position;
    return strcasestr(candidate->name, which) || strcasestr(candidate->platform_name, which);
}

/* A worker needs OpenCL 1.2's calls, which an older driver's table lacks. */
static bool is_too_old(const struct candidate *candidate)
{
    return strncmp(candidate->version, "OpenCL 1.", strlen("OpenCL 1.")) == 0 &&
           candidate->version[strlen("OpenCL 1.")] < '2';
}

/* `which` may be NULL, for any. One that is too old is found only if no other matches. */
static const struct candidate *find(const struct candidates *candidates, const char *which)
{
    const struct candidate *found = NULL;
    for (size_t i = 0; i < candidates->count && (!found || is_too_old(found)); i++) {
        if (!which || matches(&candidates->all[i], i, which))
            found = &candidates->all[i];
    }
    return found;
}

static int reject(const struct candidates *candidates, const char *which, struct error *error)
{
    error_format(error, "no device matches \"%s\"; there are", which);
    for (size_t i = 0; i < candidates->count; i++) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, "%s %zu: %s",
                 i ? "," : "", i, candidates->all[i].name);
    }
    return -ENODEV;
}

int devices_open(struct devices *devices, const char *which, struct error *error)
{
    struct candidates candidates;
    list_all(&candidates);
    if (candidates.count == 0)
        return error_set(error, -ENODEV,
                         "no OpenCL device is visible to user %u, who runs the workers; install a "
                         "driver, and check with clinfo as that user, or see --user",
                         geteuid());

    bool all = text_same_name(which, "all"), usual = all || !which[0];
    const struct candidate *chosen = find(&candidates, usual ? "gpu" : which);
    if (usual && (!chosen || is_too_old(chosen)))
        chosen = find(&candidates, NULL);
    if (!chosen)
        return reject(&candidates, which, error);
    if (is_too_old(chosen))
        return error_set(error, -ENODEV,
                         "device \"%s\" has only \"%s\", and rpcd needs OpenCL 1.2; install a "
                         "newer driver",
                         chosen->name, chosen->version);

    *devices = (struct devices){.platform = chosen->platform};
    for (size_t i = 0; i < candidates.count; i++) {
        const struct candidate *candidate = &candidates.all[i];
        if (candidate == chosen ||
            (all && candidate->platform == chosen->platform && !is_too_old(candidate)))
            devices->ids[devices->count++] = candidate->id;
    }
    return 0;
}

void devices_describe(const struct devices *devices, char *text, size_t size)
{
    size_t length = 0;
    for (cl_uint i = 0; i < devices->count && length < size; i++) {
        char name[256] = "";
        clGetDeviceInfo(devices->ids[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        length += (size_t)snprintf(text + length, size - length, "%s%s", i ? ", " : "", name);
    }
}
