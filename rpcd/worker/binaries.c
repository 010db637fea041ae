#include "rpcd/worker/binaries.h"

#include "rpcd/worker/allocate.h"
#include "rpcd/worker/info.h"

bool binaries_fetch(const struct program *program, struct arena *arena,
                    ProtobufCBinaryData binaries[MOST_DEVICES])
{
    /* The driver has an order of its own. */
    cl_uint count;
    cl_device_id devices[MOST_DEVICES];
    size_t sizes[MOST_DEVICES];
    uint8_t *bytes[MOST_DEVICES];
    const struct subject subject = {ABOUT_PROGRAM, .program = program->handle};
    if (!program->handle || !info_get(&subject, CL_PROGRAM_NUM_DEVICES, &count, sizeof count) ||
        !info_get(&subject, CL_PROGRAM_DEVICES, devices, sizeof devices) ||
        !info_get(&subject, CL_PROGRAM_BINARY_SIZES, sizes, sizeof sizes))
        return false;
    for (cl_uint i = 0; i < count; i++)
        bytes[i] = allocate_in(arena, sizes[i] + 1, 1);
    if (clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES, count * sizeof *bytes, bytes, NULL))
        return false;
    for (cl_uint i = 0; i < program->devices.count; i++) {
        binaries[i] = (ProtobufCBinaryData){0};
        for (cl_uint j = 0; j < count; j++) {
            if (devices[j] == program->devices.ids[i])
                binaries[i] = (ProtobufCBinaryData){sizes[j], bytes[j]};
        }
    }
    return true;
}

cl_program binaries_load(const struct program *program, const ProtobufCBinaryData *binaries,
                         size_t count, cl_int *code)
{
    const struct devices *devices = &program->devices;
    size_t sizes[MOST_DEVICES];
    const uint8_t *bytes[MOST_DEVICES];
    *code = CL_INVALID_VALUE;
    if (count != devices->count)
        return NULL;
    for (cl_uint i = 0; i < devices->count; i++) {
        sizes[i] = binaries[i].len;
        bytes[i] = binaries[i].data;
    }
    return clCreateProgramWithBinary(program->context->handle, devices->count, devices->ids, sizes,
                                     bytes, NULL, code);
}
