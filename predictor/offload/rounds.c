#include "predictor/offload/rounds.h"

#include "common/random.h"

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash ^= value;
    return random_next(&hash);
}

struct round round_describe(const struct scheduler_batch *batch)
{
    struct round round = {
        .first_kernel = batch->launches[0].kernel,
        .argument_sets = (double)batch->argument_sets,
        .up_bytes = (double)batch->written_bytes,
        .down_bytes = (double)(batch->read_bytes + batch->checkpoint_bytes),
    };
    for (size_t i = 0; i < batch->launch_count; i++) {
        const struct scheduler_launch *launch = &batch->launches[i];
        if (i == 0 || launch->kernel != launch[-1].kernel)
            round.kernels = mix(round.kernels, launch->kernel);
        round.launches += launch_count(launch);
        round.work_items += launch_count(launch) * (double)launch->work_items;
        round.memory_bytes = MAX(round.memory_bytes, (double)launch->memory_bytes);
    }
    return round;
}

struct round round_begin(const struct outlook *outlook, const struct scheduler_outcome *outcome,
                         const struct findings *findings)
{
    const struct scheduler_batch *batch = outlook->batch;
    struct round round = round_describe(batch);
    round.offloaded = outcome->place != SCHEDULER_LOCAL;
    if (batch->server_count > 0)
        round.server = batch->servers[MAX(outcome->place, 0)];
    round.up_bytes +=
        (double)MAX(outlook->written_before, round.offloaded ? round.server.upload_bytes : 0);
    bool left_server = batch->download_bytes > 0 &&
                       outlook->track->server != (round.offloaded ? round.server.id : 0);
    round.cold = findings->cold || left_server || (round.offloaded && outcome->seconds <= 0);
    round.device_seconds = findings->device_seconds;
    round.seconds = MAX(outcome->seconds, findings->device_seconds);
    round.when = outlook->now;
    return round;
}

uint64_t round_workload(const struct round *round)
{
    const double sizes[] = {round->launches, round->work_items, round->memory_bytes};
    uint64_t hash = round->kernels;
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
        hash = mix(hash, (uint64_t)MIN(sizes[i], 0x1p63));
    return hash;
}

void round_extend(struct round *round, const struct scheduler_batch *batch,
                  const struct scheduler_outcome *outcome)
{
    round->argument_sets += (double)batch->argument_sets;
    round->down_bytes += (double)batch->read_bytes;
    round->seconds += outcome->seconds;
}
