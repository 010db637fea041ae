/* Writes rounds to a CSV file, which several processes may share. */
#ifndef PREDICTOR_OFFLOAD_RECORDER_H
#define PREDICTOR_OFFLOAD_RECORDER_H

#include "predictor/offload/rounds.h"

#define RECORDING_VERSION 1

/* X(NAME, heading) */
#define RECORDING_COLUMNS(X)            \
    X(FORMAT, "format")                 \
    X(TIME, "time")                     \
    X(PROGRAM, "program")               \
    X(KERNEL, "kernel")                 \
    X(KERNELS_ID, "kernels_id")         \
    X(PLACE, "place")                   \
    X(REASON, "reason")                 \
    X(SERVER_ID, "server_id")           \
    X(COLD, "cold")                     \
    X(LAUNCHES, "launches")             \
    X(WORK_ITEMS, "work_items")         \
    X(MEMORY_BYTES, "memory_bytes")     \
    X(ARGUMENT_SETS, "n_argset")        \
    X(UP_BYTES, "up_bytes")             \
    X(DOWN_BYTES, "down_bytes")         \
    X(ROUND_TRIP, "round_trip_seconds") \
    X(UP_RATE, "up_rate")               \
    X(DOWN_RATE, "down_rate")           \
    X(DEVICE_SECONDS, "device_seconds") \
    X(SECONDS, "seconds")

enum recording_column {
#define X(name, heading) RECORDING_##name,
    RECORDING_COLUMNS(X)
#undef X
    RECORDING_COLUMN_COUNT
};

/* The headings, in order, then NULL. */
extern const char *const recording_headings[];

struct recorder;

/* Returns NULL without memory. A file that cannot be written gets one warning, later. */
struct recorder *recorder_create(const char *path, const char *program);

void recorder_add(struct recorder *recorder, const struct round *round, const char *kernel_name);
void recorder_flush(struct recorder *recorder);

/* Flushes nothing. Accepts NULL. */
void recorder_free(struct recorder *recorder);

#endif
