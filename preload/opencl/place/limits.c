#include "preload/opencl/place/limits.h"

#include "common/clock.h"
#include "common/text.h"
#include "preload/opencl/link/answers.h"
#include "preload/opencl/link/info.h"
#include "preload/opencl/link/session.h"

#include <inttypes.h>

/* Long enough for a closed port nearby to show. */
#define PATIENCE_NS (5 * NS_PER_MS)
#define FIRST_PATIENCE_NS (2 * NS_PER_S)

static struct limits least = {SIZE_MAX, {SIZE_MAX, SIZE_MAX, SIZE_MAX}, CL_ULONG_MAX};
static bool is_in_reach[MOST_SERVERS];
static struct pool *_Atomic asked;

static void lower(size_t *limit, size_t answer)
{
    *limit = answer ? MIN(*limit, answer) : *limit;
}

/* Returns whether it has a device. */
static bool take_welcome(const Wire__Welcome *welcome)
{
    if (!welcome || welcome->n_devices == 0)
        return false;
    const Wire__Device *device = welcome->devices[0];
    lower(&least.work_group_size, info_size(INFO_FIND(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), 0));
    for (size_t i = 0; i < 3; i++)
        lower(&least.work_item_sizes[i],
              info_size(INFO_FIND(device, CL_DEVICE_MAX_WORK_ITEM_SIZES), i));
    cl_ulong memory = info_of_device(device, CL_DEVICE_LOCAL_MEM_SIZE);
    least.local_memory = memory ? MIN(least.local_memory, memory) : least.local_memory;
    return true;
}

static void ask_servers(void)
{
    struct pool *pool = asked;
    Wire__Welcome *earlier[MOST_SERVERS] = {0};
    bool is_any_new = false;
    for (size_t i = 0; i < pool_size(pool); i++)
        is_any_new |=
            !(earlier[i] = answers_recall(&wire__welcome__descriptor, pool_address(pool, i)));
    pool_await_all(pool, clock_now_ns() + (is_any_new ? FIRST_PATIENCE_NS : PATIENCE_NS));

    for (size_t i = 0; i < pool_size(pool); i++) {
        struct session *session = pool_session(pool, i);
        bool is_ready = session && session->state == SESSION_READY;
        if (!is_ready && !earlier[i])
            answers_keep(&((Wire__Welcome)WIRE__WELCOME__INIT).base, pool_address(pool, i));
        is_in_reach[i] = take_welcome(is_ready                   ? session->welcome
                                      : pool_has_failed(pool, i) ? NULL
                                                                 : earlier[i]);
        session_release(session);
        wire__welcome__free_unpacked(earlier[i], NULL);
    }
}

struct limits limits_of_devices(struct pool *pool)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    asked = pool;
    pthread_once(&once, ask_servers);
    return least;
}

static char *subject_of(const char *address, const struct history *history)
{
    return text_format("%s %" PRIx64, address, history->id);
}

static size_t group_size_of(const Wire__KernelOnDevice *kernel)
{
    return kernel ? info_size(INFO_FIND(kernel, CL_KERNEL_WORK_GROUP_SIZE), 0) : 0;
}

static size_t recall_group_size(const char *address, const struct history *history)
{
    AUTO_FREE char *subject = subject_of(address, history);
    Wire__KernelOnDevice *kernel =
        subject ? answers_recall(&wire__kernel_on_device__descriptor, subject) : NULL;
    size_t size = group_size_of(kernel);
    wire__kernel_on_device__free_unpacked(kernel, NULL);
    return size;
}

size_t limits_of_kernel(struct pool *pool, struct history *history)
{
    size_t size = history->group_limit;
    if (size)
        return size;
    size = limits_of_devices(pool).work_group_size;
    for (size_t i = 0; i < pool_size(pool); i++)
        lower(&size, is_in_reach[i] ? recall_group_size(pool_address(pool, i), history) : 0);
    history->group_limit = size;
    return size;
}

/* Only a program that asks has any use for it. */
void limits_note_kernel(const struct session *session, struct history *history,
                        const Wire__KernelOnDevice *kernel)
{
    size_t size = group_size_of(kernel);
    if (!history->group_limit || !size || size == history->group_limit)
        return;
    AUTO_FREE char *subject = subject_of(session->address, history);
    if (subject && size != recall_group_size(session->address, history))
        answers_keep(&kernel->base, subject);
}
