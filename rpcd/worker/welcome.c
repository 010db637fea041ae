#include "rpcd/worker/welcome.h"

#include "common/file.h"
#include "rpcd/sandbox/storage.h"
#include "rpcd/worker/allocate.h"
#include "rpcd/worker/info.h"
#include "rpcd/worker/memo.h"

#include <string.h>
#include <sys/utsname.h>
#include <xxhash.h>

static Wire__ImageFormats *list_formats(struct arena *arena, cl_context context,
                                        cl_mem_object_type type, cl_mem_flags flags)
{
    cl_uint count = 0;
    if (clGetSupportedImageFormats(context, flags, type, 0, NULL, &count) != CL_SUCCESS || !count)
        return NULL;
    cl_image_format *formats = allocate_in(arena, count, sizeof *formats);
    if (clGetSupportedImageFormats(context, flags, type, count, formats, NULL) != CL_SUCCESS)
        return NULL;
    Wire__ImageFormats *list = allocate_message(arena, &wire__image_formats__descriptor);
    list->image_type = type;
    list->flags = flags;
    list->formats = allocate_in(arena, count, 2 * sizeof *list->formats);
    for (cl_uint i = 0; i < count; i++) {
        list->formats[list->n_formats++] = formats[i].image_channel_order;
        list->formats[list->n_formats++] = formats[i].image_channel_data_type;
    }
    return list;
}

static void add_image_formats(struct arena *arena, Wire__Device *device, cl_device_id id)
{
    static const cl_mem_object_type types[] = {
        CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
        CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_MEM_OBJECT_IMAGE3D,
    };
    static const cl_mem_flags accesses[] = {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY,
                                            CL_MEM_KERNEL_READ_AND_WRITE};
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    if (!context)
        return;
    device->image_formats =
        allocate_in(arena, ARRAY_SIZE(types) * ARRAY_SIZE(accesses), sizeof *device->image_formats);
    for (size_t type = 0; type < ARRAY_SIZE(types); type++) {
        for (size_t access = 0; access < ARRAY_SIZE(accesses); access++) {
            Wire__ImageFormats *list = list_formats(arena, context, types[type], accesses[access]);
            if (list)
                device->image_formats[device->n_image_formats++] = list;
        }
    }
    /* The context is never released: drivers such as PoCL shut down with their last one, and the
     * client would wait for them to start again. */
}

static void mix_in(XXH64_hash_t *hash, const char *text)
{
    *hash = XXH3_64bits_withSeed(text, strlen(text), *hash);
}

static ProtobufCBinaryData make_identity(struct arena *arena, const struct devices *devices)
{
    XXH64_hash_t hash = 0;
    AUTO_FREE char *machine = NULL;
    if (file_read("/etc/machine-id", KIB, &machine, NULL) == 0)
        mix_in(&hash, machine);
    struct utsname host;
    if (uname(&host) == 0)
        mix_in(&hash, host.nodename);
    for (cl_uint i = 0; i < devices->count; i++) {
        struct subject device = {ABOUT_DEVICE, .device = devices->ids[i]};
        mix_in(&hash, info_text(arena, &device, CL_DEVICE_NAME));
        mix_in(&hash, info_text(arena, &device, CL_DEVICE_VERSION));
        mix_in(&hash, info_text(arena, &device, CL_DRIVER_VERSION));
    }
    XXH64_canonical_t *identity = allocate_in(arena, 1, sizeof *identity);
    XXH64_canonicalFromHash(identity, hash);
    return (ProtobufCBinaryData){sizeof *identity, identity->digest};
}

static Wire__Limits *state_limits(struct arena *arena, const struct devices *devices,
                                  const struct limits *limits)
{
    Wire__Limits *stated = allocate_message(arena, &wire__limits__descriptor);
    stated->memory_bytes = limits->memory_bytes;
    for (cl_uint i = 0; i < devices->count && limits->memory_bytes == 0; i++) {
        cl_ulong size;
        info_get(&(struct subject){ABOUT_DEVICE, .device = devices->ids[i]},
                 CL_DEVICE_GLOBAL_MEM_SIZE, &size, sizeof size);
        stated->memory_bytes += size;
    }
    stated->memory_bytes = MIN(stated->memory_bytes, (uint64_t)PTRDIFF_MAX);
    stated->memo_bytes = MIN(stated->memory_bytes / 4, MEMO_MOST_BYTES);
    /* Eviction goes down to three quarters, and must leave a run's uploads whole. */
    stated->content_bytes = storage_contents() < 0 ? 0 : limits->content_bytes / 2;
    stated->objects = limits->objects;
    stated->message_bytes = WIRE_MESSAGE_LIMIT;
    stated->client_timeout_ms = limits->client_timeout_ms;
    return stated;
}

Wire__Welcome *welcome_make(struct arena *arena, const struct devices *devices,
                            const struct limits *limits)
{
    Wire__Welcome *welcome = allocate_message(arena, &wire__welcome__descriptor);
    welcome->identity = make_identity(arena, devices);
    welcome->release = EOFFLOAD_VERSION;
    welcome->limits = state_limits(arena, devices, limits);
    welcome->platform =
        info_collect(arena, &(struct subject){ABOUT_PLATFORM, .platform = devices->platform},
                     &welcome->n_platform);
    welcome->n_devices = devices->count;
    welcome->devices = allocate_in(arena, devices->count, sizeof *welcome->devices);
    for (cl_uint i = 0; i < devices->count; i++) {
        Wire__Device *device = allocate_message(arena, &wire__device__descriptor);
        device->info = info_collect(
            arena, &(struct subject){ABOUT_DEVICE, .device = devices->ids[i]}, &device->n_info);
        add_image_formats(arena, device, devices->ids[i]);
        welcome->devices[i] = device;
    }
    return welcome;
}

/* A processor's rate is read afresh by each worker. */
static void swap_clock_rates(Wire__Welcome *welcome, uint64_t rates[MOST_DEVICES])
{
    for (size_t i = 0; i < welcome->n_devices; i++) {
        for (size_t j = 0; j < welcome->devices[i]->n_info; j++) {
            Wire__Info *info = welcome->devices[i]->info[j];
            if (info->name != CL_DEVICE_MAX_CLOCK_FREQUENCY || info->n_numbers == 0)
                continue;
            uint64_t stated = info->numbers[0];
            info->numbers[0] = rates[i];
            rates[i] = stated;
        }
    }
}

void welcome_stamp(Wire__Welcome *welcome, uint64_t circumstances)
{
    uint64_t rates[MOST_DEVICES] = {0};
    swap_clock_rates(welcome, rates);
    AUTO_FREE uint8_t *packed = allocate(wire__welcome__get_packed_size(welcome), 1);
    size_t size = wire__welcome__pack(welcome, packed);
    welcome->stamp = XXH3_64bits_withSeed(packed, size, circumstances) | 1;
    swap_clock_rates(welcome, rates);
}
