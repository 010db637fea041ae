#include "bench/workloads/workload.h"

#include "common/random.h"

#include <math.h>

EMBED(source, "bench/workloads/nbody.cl");

/* The two arrays of bodies take turns as input and output. */
enum {
    EVEN_BODIES,
    ODD_BODIES,
    VELOCITIES
};

enum {
    AXES = 3,
    MASS = 3,
    FOLLOWED = 16 /* bodies that the host also moves: all would take as long as the kernel */
};

static double followed_velocities[FOLLOWED][AXES];

static int input(const struct run *run)
{
    return run->round % 2 ? ODD_BODIES : EVEN_BODIES;
}

static int output(const struct run *run)
{
    return run->round % 2 ? EVEN_BODIES : ODD_BODIES;
}

static void allocate(struct run *run)
{
    for (int array = EVEN_BODIES; array <= VELOCITIES; array++)
        run_allocate(run, array, run->size * sizeof(cl_float4), CL_MEM_READ_WRITE);
}

static void fill(struct run *run)
{
    cl_float4 *bodies = run->arrays[EVEN_BODIES].host, *velocities = run->arrays[VELOCITIES].host;
    for (size_t i = 0; run->round == 0 && i < run->size; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            bodies[i].s[axis] = (float)(100 * random_unit(&run->random));
            velocities[i].s[axis] = (float)(random_unit(&run->random) - 0.5);
        }
        bodies[i].s[MASS] = (float)(1000 * random_unit(&run->random) / (double)run->size);
    }
}

static void compute(struct run *run)
{
    if (run->round == 0) {
        run_write(run, EVEN_BODIES);
        run_write(run, VELOCITIES);
    }
    run_set_array(run, 1, input(run));
    run_set_array(run, 2, output(run));
    run_set_array(run, 3, VELOCITIES);
    run_set_int(run, 4, run->size);
    run_launch(run, run->size, 1);
    run_read(run, output(run));
}

static void accelerate(const cl_float4 *bodies, size_t count, size_t self, double velocity[AXES])
{
    for (size_t other = 0; other < count; other++) {
        double apart[AXES], square = 1;
        for (int axis = 0; axis < AXES; axis++) {
            apart[axis] = (double)bodies[other].s[axis] - bodies[self].s[axis];
            square += apart[axis] * apart[axis];
        }
        for (int axis = 0; axis < AXES; axis++)
            velocity[axis] += apart[axis] * bodies[other].s[MASS] / (square * sqrt(square));
    }
}

static bool body_is_right(const struct run *run, size_t self, double velocity[AXES])
{
    const cl_float4 *before = run->arrays[input(run)].host, *after = run->arrays[output(run)].host;
    const cl_float4 *first_velocities = run->arrays[VELOCITIES].host;
    for (int axis = 0; run->round == 0 && axis < AXES; axis++)
        velocity[axis] = first_velocities[self].s[axis];
    accelerate(before, run->size, self, velocity);

    bool right = true;
    for (int axis = 0; axis < AXES; axis++) {
        double step = (double)after[self].s[axis] - before[self].s[axis];
        right &= fabs(step - velocity[axis]) <= 1e-3 + 1e-6 * fabsf(after[self].s[axis]);
        /* Rounding errors would otherwise add up over the rounds. */
        velocity[axis] = step;
    }
    return right;
}

static bool check(struct run *run)
{
    for (size_t i = 0; i < FOLLOWED; i++) {
        if (!body_is_right(run, i * (run->size - 1) / (FOLLOWED - 1), followed_velocities[i]))
            return false;
    }
    return true;
}

const struct workload workload = {
    .name = "nbody",
    .description =
        "Moves SIZE bodies under their gravity, a step each round. They are written once,\n"
        "and their positions are read every round.",
    .source = source,
    .default_size = 2048,
    .largest_size = 1 << 20,
    .allocate = allocate,
    .fill = fill,
    .compute = compute,
    .check = check,
};
