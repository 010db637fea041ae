#include "bench/workloads/workload.h"

#include "common/macros.h"

EMBED(source, "bench/workloads/sobel.cl");

enum {
    IMAGE,
    EDGES
};

static void allocate(struct run *run)
{
    run_allocate(run, IMAGE, run->size * run->size, CL_MEM_READ_ONLY);
    run_allocate(run, EDGES, run->size * run->size, CL_MEM_WRITE_ONLY);
}

static void fill(struct run *run)
{
    run_fill_random(run, IMAGE);
}

static void compute(struct run *run)
{
    run_write(run, IMAGE);
    run_set_array(run, 1, IMAGE);
    run_set_array(run, 2, EDGES);
    run_set_int(run, 3, run->size);
    run_launch(run, run->size, run->size);
    run_read(run, EDGES);
}

static bool check(struct run *run)
{
    const uint8_t *image = run->arrays[IMAGE].host, *edges = run->arrays[EDGES].host;
    size_t side = run->size;
    for (size_t y = 0; y < side; y++) {
        const uint8_t *row = image + y * side;
        const uint8_t *above = y > 0 ? row - side : row, *below = y + 1 < side ? row + side : row;
        for (size_t x = 0; x < side; x++) {
            size_t left = x > 0 ? x - 1 : x, right = MIN(x + 1, side - 1);
            int across = above[right] - above[left] + 2 * (row[right] - row[left]) + below[right] -
                         below[left];
            int down =
                below[left] - above[left] + 2 * (below[x] - above[x]) + below[right] - above[right];
            if (edges[y * side + x] != (abs(across) + abs(down)) / 8)
                return false;
        }
    }
    return true;
}

const struct workload workload = {
    .name = "sobel",
    .description = "Finds the edges in a new grey image of SIZE by SIZE pixels each round.",
    .source = source,
    .default_size = 512,
    .largest_size = 16384,
    .allocate = allocate,
    .fill = fill,
    .compute = compute,
    .check = check,
};
