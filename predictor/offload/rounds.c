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
    round->up_bytes += (double)batch->written_bytes;
    round->down_bytes += (double)batch->read_bytes;
    round->seconds += outcome->seconds;
}
