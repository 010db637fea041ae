#include "tests/scheduler/world.h"

#include "tests/unit.h"

#define COMPILE_SECONDS 0.2

void world_open(struct world *world, struct scheduler_config config)
{
    *world = (struct world){
        .clock = WORLD_EPOCH,
        .servers = {{LAN_ROUND_TRIP, LAN_RATE, 10}},
        .server_count = 1,
    };
    world_restart(world, config);
}

void world_restart(struct world *world, struct scheduler_config config)
{
    if (world->scheduler)
        world_close(world);
    config.clock = &world->clock;
    world->scheduler = scheduler_create(&config);
    assert_non_null(world->scheduler);
    world->track = (struct scheduler_track){0};
    world->place = SCHEDULER_LOCAL;
    for (size_t i = 0; i < ARRAY_SIZE(world->servers); i++) {
        world->servers[i].probed_rate = 0;
        world->servers[i].built = world->servers[i].warm = false;
    }
}

void world_close(struct world *world)
{
    scheduler_save(world->scheduler);
    scheduler_free(TAKE(world->scheduler));
}

struct scheduler_launch world_launch(struct job job)
{
    struct scheduler_launch launch = {.kernel = job.kernel,
                                      .work_items = job.work_items,
                                      .memory_bytes = job.written + job.read + job.resident};
    scheduler_launch_add_scalar(&launch, &job.scalar, sizeof job.scalar);
    return launch;
}

static struct scheduler_server describe(const struct world *world, size_t index, uint64_t resident)
{
    const struct world_server *server = &world->servers[index];
    return (struct scheduler_server){
        .id = index + 1,
        .round_trip = server->round_trip,
        .up_rate = server->probed_rate,
        .down_rate = server->probed_rate,
        .up_serial = server->probes,
        .down_serial = server->probes,
        .upload_bytes = world->place == (int)index ? 0 : resident,
        .missing_builds = !server->built,
    };
}

static void prepare(struct world *world, uint64_t kernel)
{
    for (size_t i = 0; i < world->server_count; i++) {
        struct scheduler_server server = describe(world, i, 0);
        world->servers[i].built |= scheduler_wants_build(world->scheduler, &server, kernel, 0);
        if (scheduler_wants_probe(world->scheduler, &server, 0) > 0) {
            world->servers[i].probed_rate = world->servers[i].rate;
            world->servers[i].probes++;
            world->clock += 0.01;
            world->probes++;
        }
    }
}

static double run_on_server(struct world *world, const struct scheduler_batch *batch, int place)
{
    struct world_server *server = &world->servers[place];
    uint64_t bytes = batch->servers[place].upload_bytes + batch->written_bytes + batch->read_bytes;
    double seconds = server->round_trip + server->stall + (double)bytes / server->rate;
    if (batch->launch_count > 0 && !server->warm)
        seconds += COMPILE_SECONDS;
    server->warm |= batch->launch_count > 0;
    return seconds;
}

static void run_batch(struct world *world, struct job job, bool launches, uint64_t written,
                      uint64_t read)
{
    struct scheduler_launch launch = world_launch(job);
    struct scheduler_server servers[ARRAY_SIZE(world->servers)];
    uint64_t unsent = job.blocking && launches ? job.written : 0;
    for (size_t i = 0; i < world->server_count; i++)
        servers[i] = describe(world, i, job.resident + unsent);
    struct scheduler_batch batch = {
        .launches = &launch,
        .launch_count = launches,
        .argument_sets = launches ? 3 : 0,
        .written_bytes = written,
        .read_bytes = read,
        .download_bytes = world->place == SCHEDULER_LOCAL ? 0 : job.resident + job.read,
        .servers = servers,
        .server_count = world->server_count,
    };
    struct scheduler_decision decision = scheduler_decide(world->scheduler, &world->track, &batch);
    scheduler_report_placed(world->scheduler, &world->track, &batch, decision.place);
    struct scheduler_outcome outcome = {.place = decision.place};
    if (decision.place != world->place && world->place != SCHEDULER_LOCAL)
        outcome.seconds = (double)batch.download_bytes / world->servers[world->place].rate;
    launch.seconds = launches ? job.seconds : 0;
    if (decision.place != SCHEDULER_LOCAL) {
        launch.seconds /= world->servers[decision.place].speed_up;
        outcome.seconds += run_on_server(world, &batch, decision.place);
    }
    outcome.seconds += launch.seconds;
    world->clock += outcome.seconds;
    world->moves += decision.place != world->place;
    world->place = decision.place;
    if (launches)
        world->decision = decision;
    if (!world->is_spent_early)
        scheduler_report(world->scheduler, &world->track, &batch, &outcome);
    if (decision.place != SCHEDULER_LOCAL) {
        world->clock += world->hidden_seconds;
        scheduler_report_spent(world->scheduler, &world->track,
                               outcome.seconds + world->hidden_seconds);
    }
    if (world->is_spent_early)
        scheduler_report(world->scheduler, &world->track, &batch, &outcome);
    prepare(world, job.kernel);
}

int world_run(struct world *world, struct job job, int rounds)
{
    int offloaded = 0;
    for (int i = 0; i < rounds; i++) {
        if (job.blocking)
            run_batch(world, job, false, job.written, 0);
        run_batch(world, job, true, job.blocking ? 0 : job.written, job.blocking ? 0 : job.read);
        offloaded += world->place != SCHEDULER_LOCAL;
        if (job.blocking)
            run_batch(world, job, false, 0, job.read);
    }
    return offloaded;
}
