#include "bench/workloads/workload.h"

#include "common/random.h"

#include <float.h>
#include <math.h>

EMBED(source, "bench/workloads/matmul.cl");

enum {
    LEFT,
    RIGHT,
    PRODUCT
};

static void allocate(struct run *run)
{
    size_t bytes = run->size * run->size * sizeof(float);
    run_allocate(run, LEFT, bytes, CL_MEM_READ_ONLY);
    run_allocate(run, RIGHT, bytes, CL_MEM_READ_ONLY);
    run_allocate(run, PRODUCT, bytes, CL_MEM_WRITE_ONLY);
}

static void fill(struct run *run)
{
    float *left = run->arrays[LEFT].host, *right = run->arrays[RIGHT].host;
    for (size_t i = 0; i < run->size * run->size; i++) {
        left[i] = (float)random_unit(&run->random);
        right[i] = (float)random_unit(&run->random);
    }
}

static void compute(struct run *run)
{
    run_write(run, LEFT);
    run_write(run, RIGHT);
    run_set_array(run, 1, LEFT);
    run_set_array(run, 2, RIGHT);
    run_set_array(run, 3, PRODUCT);
    run_set_int(run, 4, run->size);
    run_launch(run, run->size, run->size);
    run_read(run, PRODUCT);
}

static bool cell_is_right(const struct run *run, size_t row, size_t column)
{
    const float *left = run->arrays[LEFT].host, *right = run->arrays[RIGHT].host;
    const float *product = run->arrays[PRODUCT].host;
    size_t side = run->size;
    double sum = 0;
    for (size_t i = 0; i < side; i++)
        sum += (double)left[row * side + i] * right[i * side + column];
    return fabs(product[row * side + column] - sum) <= sum * (double)side * FLT_EPSILON;
}

/* One cell in every row and in every column: all of them would take as long as the kernel. */
static bool check(struct run *run)
{
    size_t shift = (size_t)random_below(&run->random, run->size);
    for (size_t row = 0; row < run->size; row++) {
        if (!cell_is_right(run, row, (row + shift) % run->size))
            return false;
    }
    return true;
}

const struct workload workload = {
    .name = "matmul",
    .description = "Multiplies two new SIZE by SIZE matrices of floats each round.",
    .source = source,
    .default_size = 256,
    .largest_size = 8192,
    .allocate = allocate,
    .fill = fill,
    .compute = compute,
    .check = check,
};
