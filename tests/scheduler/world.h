/* A simulated program, client, link and servers around a real scheduler, on a simulated clock. */
#ifndef TESTS_SCHEDULER_WORLD_H
#define TESTS_SCHEDULER_WORLD_H

#include "predictor/offload/config.h"

#define WORLD_EPOCH 1.8e9
#define LAN_ROUND_TRIP 0.0108
#define LAN_RATE 6.5e6

struct world_server {
    double round_trip;
    double rate;
    double speed_up;
    double stall; /* added to each batch, but seen by no probe or device timer */
    double probed_rate;
    uint64_t probes;
    bool built;
    bool warm;
};

/* One round of the program. */
struct job {
    uint64_t kernel;
    double seconds; /* on the client */
    uint64_t work_items;
    int32_t scalar;
    uint64_t written;
    uint64_t read;
    uint64_t resident; /* stays on the device, and changes each round */
    bool blocking;     /* the write and the read are batches of their own */
};

static const struct job heavy = {1, 1.0, 1 << 20, 100, .written = 100000, .read = 100000};
static const struct job light = {2, 50e-6, 4096, 100, .written = 16384, .read = 16384};
/* Pays on the LAN, and not at a tenth of its rate. */
static const struct job frame = {3, 0.2, 1 << 18, 100, .written = 250000, .read = 250000};

struct world {
    double clock;
    struct scheduler *scheduler;
    struct scheduler_track track;
    struct world_server servers[2];
    size_t server_count;
    double hidden_seconds; /* that each batch on a server costs outside its own time */
    bool is_spent_early;   /* that comes before the batch is reported, and not after */
    int place;
    struct scheduler_decision decision; /* the last for a launch */
    int moves;
    int probes;
};

/* Starts with one server, ten times as fast as the client, on the paper's LAN. */
void world_open(struct world *world, struct scheduler_config config);

/* Saves, and starts the program again with the same servers. */
void world_restart(struct world *world, struct scheduler_config config);

void world_close(struct world *world);

struct scheduler_launch world_launch(struct job job);

/* Returns how many of the rounds ran on a server. */
int world_run(struct world *world, struct job job, int rounds);

#endif
