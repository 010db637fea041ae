#include "preload/opencl/icd/platform.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "preload/opencl/icd/capabilities.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/link/pool.h"
#include "preload/opencl/link/session.h"
#include "wire/channel.h"

/* For which a first connection is tried again, as while Wi-Fi comes up. */
#define FIRST_TRIES_SECONDS 5.0

static struct _cl_platform_id {
    struct handle handle;
} the_platform;

static struct {
    pthread_mutex_t lock;
    struct offer *offer;
    bool has_insisted;
} shown = {.lock = PTHREAD_MUTEX_INITIALIZER};

void platform_after_fork(void)
{
    pthread_mutex_init(&shown.lock, NULL);
    shown.has_insisted = false;
}

static struct offer *create_offer(const struct session *session)
{
    AUTO_FREE struct offer *offer = calloc(1, sizeof *offer);
    if (!offer ||
        !(offer->welcome = (Wire__Welcome *)channel_copy_message(&session->welcome->base)))
        return NULL;
    offer->address = session->address;
    offer->previous = shown.offer;
    offer->device_count = (cl_uint)MIN(offer->welcome->n_devices, MOST_DEVICES);
    for (cl_uint i = 0; i < offer->device_count; i++)
        device_init(&offer->devices[i], offer, i);
    return TAKE(offer);
}

/* Only the first question waits for servers that turn us away: loaders ask several times. */
static struct offer *find_offer(struct pool *pool)
{
    double seconds = shown.has_insisted ? 0 : MIN(engine.outage_seconds, FIRST_TRIES_SECONDS);
    uint64_t deadline_ns =
        clock_now_ns() + MIN((uint64_t)(seconds * (double)NS_PER_S), pool_timeout_ns(pool));
    shown.has_insisted = true;
    for (int index; (index = pool_insist(pool, 0, deadline_ns)) >= 0;) {
        struct session *session = pool_session(pool, (size_t)index);
        bool is_ready = session && session->state == SESSION_READY;
        struct offer *offer = is_ready ? create_offer(session) : NULL;
        session_release(session);
        if (is_ready)
            return offer;
    }
    return NULL;
}

/* A program that starts over after a loss gets new devices, if any server will have it. */
static struct offer *present_offer(void)
{
    pthread_mutex_lock(&shown.lock);
    struct offer *fresh = engine.pool && (!shown.offer || offer_is_lost(shown.offer))
                              ? find_offer(engine.pool)
                              : NULL;
    struct offer *offer = shown.offer = fresh ? fresh : shown.offer;
    pthread_mutex_unlock(&shown.lock);
    return offer;
}

struct offer *platform_offer(cl_platform_id platform)
{
    return !platform || platform == &the_platform ? present_offer() : NULL;
}

cl_platform_id platform_handle(void)
{
    return &the_platform;
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? room == 0 : !count)
        return CL_INVALID_VALUE;
    struct offer *offer = present_offer();
    if (count)
        *count = offer != NULL;
    if (offer && platforms)
        platforms[0] = &the_platform;
    return offer ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int get_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                       size_t *size)
{
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    struct query query = {room, value, size};
    const struct offer *offer = platform_offer(platform);
    if (!offer)
        return CL_INVALID_PLATFORM;
    const Wire__Info *info = info_find(offer->welcome->platform, offer->welcome->n_platform, name);

    switch (name) {
    case CL_PLATFORM_VERSION:
        return capabilities_version(query, info);
    case CL_PLATFORM_NUMERIC_VERSION:
        return capabilities_numeric_version(query, info);
    case CL_PLATFORM_EXTENSIONS:
        return query_text(query, extension.name);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return query_bytes(query, &extension, sizeof extension);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return query_text(query, "EOFFLOAD");
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return QUERY_VALUE(query, cl_ulong, 1);
    default:
        return query_forward(query, info);
    }
}

static cl_int unload_compiler(void)
{
    return CL_SUCCESS;
}

static cl_int unload_platform_compiler(cl_platform_id platform)
{
    return handle_is(platform, HANDLE_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

static void *find_function(const char *name)
{
    const cl_icd_dispatch *driver = the_platform.handle.dispatch;
    const struct {
        const char *name;
        void *entry;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", driver->clGetPlatformIDs},
        {"clCreateProgramWithILKHR", driver->clCreateProgramWithIL},
        {"clCreateCommandQueueWithPropertiesKHR", driver->clCreateCommandQueueWithProperties},
    };
    for (size_t i = 0; name && i < ARRAY_SIZE(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].entry;
    return NULL;
}

static void *find_platform_function(cl_platform_id platform, const char *name)
{
    return handle_is(platform, HANDLE_PLATFORM) ? find_function(name) : NULL;
}

void platform_install(cl_icd_dispatch *table)
{
    the_platform.handle = (struct handle){.dispatch = table, .kind = HANDLE_PLATFORM};
    table->clGetPlatformIDs = get_platforms;
    table->clGetPlatformInfo = get_info;
    table->clUnloadCompiler = unload_compiler;
    table->clUnloadPlatformCompiler = unload_platform_compiler;
    table->clGetExtensionFunctionAddress = find_function;
    table->clGetExtensionFunctionAddressForPlatform = find_platform_function;
}
