/*
 * Uses OpenCL as a program would, in a small program of its own. The loader reads its environment
 * only once, a broken driver may crash or hang, and the libraries that this command links, such as
 * libstdc++, would take the place of newer ones that a driver brings.
 */
#ifndef CLI_DOCTOR_PROBE_H
#define CLI_DOCTOR_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#define PROBE_PROGRAM "eoffload-probe"

enum probe_effort {
    PROBE_LIGHT, /* no kernel, and little traffic */
    PROBE_THOROUGH
};

enum probe_stage {
    PROBE_NOTHING,
    PROBE_SETTINGS, /* the library accepts them */
    PROBE_LOADED,   /* the library or the loader has been opened */
    PROBE_DEVICES,
    PROBE_KERNEL, /* the test kernel gave the right result */
    PROBE_LINK
};

/* What decides whether a device's work can go to another. */
struct abilities {
    uint64_t work_group_size;
    uint64_t local_memory;
    uint64_t largest_allocation;
    uint64_t address_bits;
    bool has_images;
    bool has_doubles;
    bool has_halves;
    bool keeps_denormals;
    bool is_gpu;
};

struct probe {
    enum probe_stage reached;
    bool layer_loaded;
    bool was_killed; /* by a crash, or for taking too long */
    char devices[512];
    struct abilities abilities; /* of the first */
    double round_trip_s;
    double up_bytes_per_s;
    double down_bytes_per_s;
    char trouble[512]; /* why it got no further, where that is known */
};

/* What the library in `core` makes of a program's settings. Goes up to PROBE_SETTINGS. */
void probe_settings(const char *program, const char *core, struct probe *probe);

/* Whether a library can be opened. Goes up to PROBE_LOADED. */
void probe_library(const char *name, struct probe *probe);

/* The local drivers, and whether the loader takes `stub` as a layer. Goes up to PROBE_DEVICES. */
void probe_local(const char *stub, const char *core, struct probe *probe);

/* One server, with a program's key, through our own driver in `core`. */
void probe_server(const char *program, const char *address, const char *core,
                  enum probe_effort effort, struct probe *probe);

#endif
