#include "predictor/offload/digest.h"

#include "common/array.h"
#include "predictor/offload/point.h"

/* Longer cycles of kernels than this are not merged. */
#define GROUPS_SEARCHED 16

static bool is_like(const struct scheduler_launch *a, const struct scheduler_launch *b)
{
    return a->kernel == b->kernel && a->work_items == b->work_items &&
           a->memory_bytes == b->memory_bytes && launch_count(a) + launch_count(b) <= UINT32_MAX;
}

static void merge(struct scheduler_launch *merged, struct digest_group *group,
                  const struct scheduler_launch *launch)
{
    double count = launch_count(launch);
    merged->repeats += 1 + launch->repeats;
    float share = (float)(count / launch_count(merged));
    for (int i = 0; i < SCHEDULER_SCALARS; i++)
        merged->scalars[i] += share * (launch->scalars[i] - merged->scalars[i]);
    if (launch->seconds > 0) {
        group->timed += count;
        merged->seconds += count / group->timed * (launch->seconds - merged->seconds);
    }
}

static void add(struct digest *digest, const struct scheduler_launch *launch, size_t origin)
{
    size_t count = digest->batch.launch_count;
    for (size_t i = count - MIN(count, GROUPS_SEARCHED); i < count; i++) {
        if (is_like(&digest->launches[i], launch)) {
            merge(&digest->launches[i], &digest->groups[i], launch);
            return;
        }
    }
    digest->launches[count] = *launch;
    digest->groups[count] =
        (struct digest_group){origin, launch->seconds > 0 ? launch_count(launch) : 0};
    digest->batch.launch_count++;
}

const struct scheduler_batch *digest_make(struct digest *digest,
                                          const struct scheduler_batch *original)
{
    size_t count = original->launch_count;
    digest->batch = *original;
    if (count < 2 || ARRAY_RESERVE(digest->launches, digest->launch_capacity, count) < 0 ||
        ARRAY_RESERVE(digest->groups, digest->group_capacity, count) < 0)
        return &digest->batch;
    digest->batch.launches = digest->launches;
    digest->batch.launch_count = 0;
    for (size_t i = 0; i < count; i++)
        add(digest, &original->launches[i], i);
    return &digest->batch;
}

size_t digest_origin(const struct digest *digest, size_t entry)
{
    return digest->batch.launches == digest->launches ? digest->groups[entry].first : entry;
}

void digest_release(struct digest *digest)
{
    free(digest->launches);
    free(digest->groups);
    *digest = (struct digest){0};
}
