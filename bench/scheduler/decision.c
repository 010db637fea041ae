/* Times scheduler_decide with 5,000 stored instances. Prints one line of JSON, in microseconds. */
#include "common/clock.h"
#include "common/random.h"
#include "predictor/offload/config.h"
#include "predictor/offload/knowledge.h"
#include "predictor/offload/neighbours.h"

#include <math.h>

#define DECISIONS 20000
#define SIZES 25
#define KERNELS (KNOWLEDGE_MOST_INSTANCES / SIZES / 2)

struct bench {
    struct scheduler *scheduler;
    struct scheduler_track track;
    struct scheduler_launch launch;
    struct scheduler_server server;
    struct scheduler_batch batch;
    uint64_t random;
};

static void choose_batch(struct bench *bench, uint64_t kernel, double size)
{
    int32_t side = (int32_t)(64 * pow(1.1, size));
    uint64_t cells = (uint64_t)side * (uint64_t)side;
    double rate = 0.3e6 + 6.2e6 * random_unit(&bench->random);
    bench->launch = (struct scheduler_launch){
        .kernel = kernel, .work_items = cells, .memory_bytes = 12 * cells};
    scheduler_launch_add_scalar(&bench->launch, &side, sizeof side);
    bench->server = (struct scheduler_server){1, 0.0108, rate, .down_rate = rate};
    bench->batch = (struct scheduler_batch){&bench->launch,   1,         3 + kernel % 8,
                                            8 * cells,        4 * cells, .servers = &bench->server,
                                            .server_count = 1};
}

static void report(struct bench *bench, int place)
{
    double seconds = 1e-8 * pow((double)bench->launch.work_items, 1.5);
    struct scheduler_outcome outcome = {place, .seconds = seconds};
    bench->launch.seconds = seconds;
    if (place != SCHEDULER_LOCAL) {
        bench->launch.seconds /= 10;
        outcome.seconds = bench->launch.seconds + bench->server.round_trip +
                          (double)bench->launch.memory_bytes / bench->server.up_rate;
    }
    scheduler_report(bench->scheduler, &bench->track, &bench->batch, &outcome);
}

/* Policy auto stores an instance for each kernel, size and side; the paper's one for each offload.
 */
static void train(struct bench *bench, uint64_t kernels, int offloads)
{
    for (uint64_t kernel = 0; kernel < kernels; kernel++) {
        for (int size = 0; size < SIZES; size++) {
            for (int run = 0; run <= offloads; run++) {
                choose_batch(bench, kernel, size);
                report(bench, run == 0 ? SCHEDULER_LOCAL : 0);
            }
        }
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The paper's policy only looks for neighbours at a size that it has profiled. For auto a new size
 * is the harder case. */
static void measure(enum scheduler_policy policy, const char *name)
{
    static double times[DECISIONS];
    struct bench bench = {.scheduler =
                              scheduler_create(&(struct scheduler_config){.policy = policy})};
    if (!bench.scheduler)
        exit(EXIT_FAILURE);
    bool paper = policy == SCHEDULER_POLICY_PAPER;
    uint64_t kernels = paper ? 4 : KERNELS;
    train(&bench, kernels, paper ? NEIGHBOURS_RING / SIZES / (int)kernels : 1);

    int offloads = 0;
    for (int i = 0; i < DECISIONS; i++) {
        double size = SIZES * random_unit(&bench.random);
        choose_batch(&bench, random_below(&bench.random, kernels), paper ? floor(size) : size);
        uint64_t start = clock_now_ns();
        offloads += scheduler_decide(bench.scheduler, &bench.track, &bench.batch).place == 0;
        times[i] = (double)(clock_now_ns() - start) / NS_PER_US;
    }
    qsort(times, DECISIONS, sizeof *times, ascending);
    printf("\"%s\":{\"median\":%.17g,\"p99\":%.17g,\"offloads\":%d}", name, times[DECISIONS / 2],
           times[DECISIONS / 100 * 99], offloads);
    scheduler_free(bench.scheduler);
}

int main(void)
{
    printf("{");
    measure(SCHEDULER_POLICY_AUTO, "auto");
    printf(",");
    measure(SCHEDULER_POLICY_PAPER, "paper");
    printf("}\n");
    return EXIT_SUCCESS;
}
