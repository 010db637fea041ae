#include "preload/opencl/place/build.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/pin.h"
#include "preload/opencl/place/server.h"
#include "preload/opencl/place/study.h"
#include "preload/opencl/source/habits.h"

struct build *build_create(struct servers *servers, struct recipe *recipe, enum reason obstacle)
{
    struct build *build = calloc(1, sizeof *build);
    if (!build) {
        recipe_release(recipe);
        return NULL;
    }
    build->references = 1;
    build->servers = servers;
    build->recipe = recipe;
    build->devices = servers->devices;
    build->obstacle = recipe ? REASON_NONE : obstacle;
    return build;
}

void build_study(struct build *build, const struct recipe *source)
{
    build->may_print = !source || recipe_may_print(source);
    if (!source)
        build->obstacle = build->obstacle ? build->obstacle : REASON_UNKNOWN_BINARY;
    else if (!(build->habits = study_habits(source)))
        build->obstacle = REASON_NO_MEMORY;
    else if (habits_of(build->habits, NULL) & HABIT_STATE)
        build->obstacle = REASON_PROGRAM_STATE;
}

struct build *build_retain(struct build *build)
{
    if (build)
        build->references++;
    return build;
}

void build_release(struct build *build)
{
    if (!build || --build->references > 0)
        return;
    for (size_t index = 0; index < MOST_SERVERS; index++)
        remote_drop(build->servers, &build->copies[index]);
    for (size_t i = 0; build->inputs && i < build->recipe->input_count; i++)
        build_release(build->inputs[i]);
    free(build->inputs);
    habits_free(build->habits);
    recipe_release(build->recipe);
    free(build);
}

/* The functions from here to start() need the servers' lock. */
static enum reason refusal(const struct build *build, const struct server *server)
{
    return build->refusals[server->index].server == server->id
               ? build->refusals[server->index].reason
               : REASON_NONE;
}

static bool is_started(const struct build *build, const struct server *server)
{
    return build->copies[server->index].details || refusal(build, server);
}

static void forget_program(void *program)
{
    remote_program_release(program);
}

static void send_recipe(struct build *build, struct server *server, const struct recipe *recipe,
                        struct remote_program *const *inputs)
{
    struct remote_program *program =
        remote_program_build(&server->lane, recipe, build->devices, inputs);
    if (program)
        remote_set(server, &build->copies[server->index],
                   (struct remote){.details = program, .forget = forget_program});
}

static void send_as_it_is(struct build *build, struct server *server)
{
    size_t count = build->inputs ? build->recipe->input_count : 0;
    AUTO_FREE struct remote_program **inputs = calloc(count + 1, sizeof *inputs);
    for (size_t i = 0; inputs && i < count; i++) {
        if (!is_started(build->inputs[i], server))
            send_as_it_is(build->inputs[i], server);
        if (!(inputs[i] = build->inputs[i]->copies[server->index].details))
            return;
    }
    if (inputs)
        send_recipe(build, server, build->recipe, inputs);
}

/* Lets go of the lock meanwhile, as the local compiler may take long. */
static int pin(struct build *build, struct server *server, bool may_ask, struct recipe **pinned)
{
    struct servers *servers = build->servers;
    struct pin_request request = {servers->local, habits_of(build->habits, NULL),
                                  .may_ask = may_ask};
    AUTO_FREE char *extensions = NULL;
    if (server->lane.session->state == SESSION_READY) {
        const Wire__Device *device = server_device(server, 0);
        extensions = strdup(info_text(INFO_FIND(device, CL_DEVICE_EXTENSIONS)));
        /* PoCL and NVIDIA have OpenCL C 3.0, but not all of 2.0. */
        request.skips_c_2 =
            strcmp(info_text(INFO_FIND(device, CL_DEVICE_VERSION)), "OpenCL 3") >= 0 &&
            strcmp(info_text(INFO_FIND(device, CL_DEVICE_OPENCL_C_VERSION)), "OpenCL C 2") < 0;
        request.is_alike = server_device_traits(server)->driver == servers->local->traits.driver;
    }
    request.extensions = extensions;
    pthread_mutex_unlock(&servers->lock);
    int result = pin_recipe(&request, build->recipe, pinned);
    pthread_mutex_lock(&servers->lock);
    return result;
}

static void send_pinned(struct build *build, struct server *server, bool may_ask)
{
    struct recipe *pinned = NULL;
    uint64_t id = server->id;
    int result = pin(build, server, may_ask, &pinned);
    if (result == -EAGAIN) {
        build->wanted_on |= 1u << server->index;
    } else if (result == -ENOTSUP || result == -ENOMEM) {
        build->refusals[server->index].server = id;
        build->refusals[server->index].reason =
            result == -ENOMEM ? REASON_NO_MEMORY : REASON_COMPILER;
    } else if (pinned && server->lane.session && server->id == id && !is_started(build, server)) {
        send_recipe(build, server, pinned, NULL);
    }
    recipe_release(pinned);
}

static bool start(struct build *build, size_t index, bool may_ask)
{
    struct servers *servers = build->servers;
    if (servers->local && build->obstacle)
        return false;
    pthread_mutex_lock(&servers->lock);
    /* Server devices stay on a server that drains, as they have nowhere else to go. */
    struct server *server = servers->local                    ? server_open(servers, index)
                            : servers->on[index].lane.session ? &servers->on[index]
                                                              : NULL;
    if (server && !is_started(build, server)) {
        if (servers->local)
            send_pinned(build, server, may_ask);
        else
            send_as_it_is(build, server);
    }
    pthread_mutex_unlock(&servers->lock);
    return server != NULL;
}

bool build_start(struct build *build, size_t index)
{
    return start(build, index, true);
}

void build_want(struct build *build, size_t index)
{
    if (!(build->wanted_on & 1u << index))
        start(build, index, false);
}

void build_resume(struct build *build)
{
    for (size_t index = 0; build->wanted_on && index < MOST_SERVERS; index++) {
        if (build->wanted_on & 1u << index)
            build_start(build, index);
        build->wanted_on &= ~(1u << index);
    }
}

bool build_is_done(struct build *build, size_t index)
{
    struct server *server = &build->servers->on[index];
    pthread_mutex_lock(&build->servers->lock);
    struct remote_program *program = build->copies[index].details;
    bool is_done = (server->lane.session && refusal(build, server)) ||
                   (program && remote_program_is_done(program));
    pthread_mutex_unlock(&build->servers->lock);
    return is_done;
}

struct remote_program *build_program_on(struct build *build, size_t index, enum reason *reason)
{
    build_start(build, index);
    pthread_mutex_lock(&build->servers->lock);
    struct remote_program *program = remote_program_retain(build->copies[index].details);
    *reason = refusal(build, &build->servers->on[index]);
    pthread_mutex_unlock(&build->servers->lock);
    if (!program && !*reason)
        *reason = REASON_BUILD_REFUSED;
    return program;
}
