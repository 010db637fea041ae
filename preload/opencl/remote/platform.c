#include "preload/opencl/remote/platform.h"

#include "common/array.h"
#include "preload/opencl/remote/capabilities.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/pool.h"
#include "preload/opencl/remote/session.h"

static struct _cl_platform_id {
    struct object object;
} the_platform;

/* Devices have no release, so a session that has been shown is kept for ever. */
static struct {
    pthread_mutex_t lock;
    struct remote_pool *pool;
    struct remote_session **sessions;
    size_t count;
    size_t capacity;
} shown = {.lock = PTHREAD_MUTEX_INITIALIZER};

void platform_serve(struct remote_pool *pool)
{
    pthread_mutex_init(&shown.lock, NULL); /* a forked child may find it taken */
    shown.pool = pool;
    if (pool)
        pool_serve_devices(pool);
}

static struct remote_session *find_ready(struct remote_pool *pool)
{
    while (pool && remote_pool_wait(pool)) {
        for (size_t i = 0; i < remote_pool_size(pool); i++) {
            struct remote_session *session = remote_pool_session(pool, i);
            if (session && session->state == REMOTE_READY)
                return session;
            remote_session_release(session);
        }
    }
    return NULL;
}

/* A program that starts over after a loss gets new devices, if any server will have it. */
static struct remote_session *default_session(void)
{
    pthread_mutex_lock(&shown.lock);
    struct remote_session *session = shown.count ? shown.sessions[shown.count - 1] : NULL;
    if ((!session || session_is_lost(session)) &&
        ARRAY_RESERVE(shown.sessions, shown.capacity, shown.count + 1) == 0) {
        struct remote_session *fresh = find_ready(shown.pool);
        if (fresh)
            session = shown.sessions[shown.count++] = fresh;
    }
    pthread_mutex_unlock(&shown.lock);
    return session;
}

struct remote_session *platform_session(cl_platform_id platform)
{
    return !platform || platform == &the_platform ? default_session() : NULL;
}

cl_platform_id platform_handle(void)
{
    return &the_platform;
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? room == 0 : !count)
        return CL_INVALID_VALUE;
    struct remote_session *session = default_session();
    if (count)
        *count = session != NULL;
    if (session && platforms)
        platforms[0] = &the_platform;
    return session ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int get_info(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                       size_t *size)
{
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    struct query query = {room, value, size};
    struct remote_session *session = platform_session(platform);
    if (!session)
        return CL_INVALID_PLATFORM;
    const Wire__Info *info =
        info_find(session->welcome->platform, session->welcome->n_platform, name);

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
    return object_is(platform, OBJECT_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

static void *find_function(const char *name)
{
    const cl_icd_dispatch *driver = the_platform.object.dispatch;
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
    return object_is(platform, OBJECT_PLATFORM) ? find_function(name) : NULL;
}

void platform_install(cl_icd_dispatch *table)
{
    the_platform.object = (struct object){.dispatch = table, .kind = OBJECT_PLATFORM};
    table->clGetPlatformIDs = get_platforms;
    table->clGetPlatformInfo = get_info;
    table->clUnloadCompiler = unload_compiler;
    table->clUnloadPlatformCompiler = unload_platform_compiler;
    table->clGetExtensionFunctionAddress = find_function;
    table->clGetExtensionFunctionAddressForPlatform = find_platform_function;
}
