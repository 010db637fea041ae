/* Policy auto on recorded cases. Each stands for a long run, so only the forecast of a round
 * counts: nothing has to be moved first, and nothing is explored. */
#include "predictor/offload/evaluation/contenders.h"
#include "predictor/offload/forecast.h"
#include "predictor/offload/learning.h"

struct replayed {
    struct scheduler_launch launch;
    struct scheduler_batch batch;
};

/* A round's launches become so many equal ones. The link is believed to be as recorded. */
static void prepare(struct knowledge *knowledge, const struct round *round,
                    struct replayed *replayed)
{
    replayed->launch = (struct scheduler_launch){
        .kernel = round->kernels,
        .work_items = (uint64_t)(round->work_items / round->launches),
        .memory_bytes = (uint64_t)round->memory_bytes,
        .repeats = (uint32_t)MIN(round->launches - 1, UINT32_MAX),
    };
    replayed->batch = (struct scheduler_batch){
        .launches = &replayed->launch,
        .launch_count = 1,
        .written_bytes = (uint64_t)round->up_bytes,
        .read_bytes = (uint64_t)round->down_bytes,
        .servers = &round->server,
        .server_count = round->offloaded,
    };
    if (round->offloaded)
        knowledge_server(knowledge, round->server.id, 0)->link = (struct link_belief){0};
}

static void learn(struct knowledge *knowledge, const struct round *round)
{
    struct replayed replayed;
    prepare(knowledge, round, &replayed);
    replayed.launch.seconds = round->device_seconds / round->launches;
    struct scheduler_outcome outcome = {.place = round->offloaded ? 0 : SCHEDULER_LOCAL,
                                        .seconds = round->seconds};
    learning_absorb(knowledge, &(struct scheduler_track){0},
                    &(struct lesson){.batch = &replayed.batch, .outcome = &outcome});
}

static bool prefers_server(struct knowledge *knowledge, const struct round *round)
{
    struct replayed replayed;
    struct forecast forecast;
    prepare(knowledge, round, &replayed);
    forecast_make(&(struct outlook){knowledge, &power_profile_flat, &(struct scheduler_track){0},
                                    .batch = &replayed.batch},
                  &forecast);
    return forecast_at(&forecast, 0)->cost < forecast_at(&forecast, SCHEDULER_LOCAL)->cost;
}

int auto_answer(const struct trial *trial, UNUSED double parameter)
{
    struct knowledge knowledge = {0};
    for (size_t i = 0; i < trial->training_count; i++) {
        learn(&knowledge, &trial->training[i].local->round);
        learn(&knowledge, &trial->training[i].remote->round);
    }
    for (size_t i = 0; i < trial->question_count; i++)
        trial->offload[i] = prefers_server(&knowledge, &trial->questions[i].remote->round);
    knowledge_release(&knowledge);
    return 0;
}
