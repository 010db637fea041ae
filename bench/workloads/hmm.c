#include "bench/workloads/workload.h"

#include "common/macros.h"
#include "common/random.h"

EMBED(source, "bench/workloads/hmm.cl");

enum {
    TRANSITIONS,
    EMISSIONS,
    TRELLIS
};

enum {
    STEPS = 32,
    SYMBOLS = 16,
    CHECKED_STATES = 8 /* in each step: all of them would take as long as the kernel */
};

static size_t observed[STEPS];

static void allocate(struct run *run)
{
    run_allocate(run, TRANSITIONS, run->size * run->size * sizeof(uint16_t), CL_MEM_READ_ONLY);
    run_allocate(run, EMISSIONS, SYMBOLS * run->size * sizeof(uint16_t), CL_MEM_READ_ONLY);
    run_allocate(run, TRELLIS, STEPS * run->size * sizeof(uint32_t), CL_MEM_READ_WRITE);
}

static void fill(struct run *run)
{
    run_fill_random(run, TRANSITIONS);
    run_fill_random(run, EMISSIONS);
    for (size_t step = 0; step < STEPS; step++)
        observed[step] = (size_t)random_below(&run->random, SYMBOLS);
}

static void compute(struct run *run)
{
    run_write(run, TRANSITIONS);
    run_write(run, EMISSIONS);
    for (size_t step = 0; step < STEPS; step++) {
        run_set_array(run, 1, TRANSITIONS);
        run_set_array(run, 2, EMISSIONS);
        run_set_array(run, 3, TRELLIS);
        run_set_int(run, 4, run->size);
        run_set_int(run, 5, step);
        run_set_int(run, 6, observed[step]);
        run_launch(run, run->size, 1);
    }
    run_read(run, TRELLIS);
}

static bool cell_is_right(const struct run *run, size_t step, size_t state)
{
    const uint16_t *transitions = run->arrays[TRANSITIONS].host;
    const uint16_t *emissions = run->arrays[EMISSIONS].host;
    const uint32_t *trellis = run->arrays[TRELLIS].host;
    size_t states = run->size;
    uint32_t best = step == 0 ? 0 : UINT32_MAX;
    for (size_t from = 0; step > 0 && from < states; from++)
        best = MIN(best, trellis[(step - 1) * states + from] + transitions[state * states + from]);
    return trellis[step * states + state] == best + emissions[observed[step] * states + state];
}

static bool check(struct run *run)
{
    for (size_t step = 0; step < STEPS; step++) {
        for (int i = 0; i < CHECKED_STATES; i++) {
            if (!cell_is_right(run, step, (size_t)random_below(&run->random, run->size)))
                return false;
        }
    }
    return true;
}

const struct workload workload = {
    .name = "hmm",
    .description = "Decodes 32 observations under a new hidden Markov model of SIZE states each\n"
                   "round, with a launch for each observation.",
    .source = source,
    .default_size = 512,
    .largest_size = 16384,
    .allocate = allocate,
    .fill = fill,
    .compute = compute,
    .check = check,
};
