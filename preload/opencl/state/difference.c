#include "preload/opencl/state/difference.h"

#include "common/macros.h"

#include <math.h>
#include <string.h>

static void compare_floats(struct difference *difference, const char *here, const char *there)
{
    float ours, theirs;
    memcpy(&ours, here, sizeof ours);
    memcpy(&theirs, there, sizeof theirs);
    difference->differing_floats++;
    if (!isfinite(ours) || !isfinite(theirs)) {
        difference->not_finite++;
        return;
    }
    double gap = fabs((double)ours - theirs);
    difference->largest = fmax(difference->largest, gap);
    if (gap > 0)
        difference->largest_relative =
            fmax(difference->largest_relative, gap / fmaxf(fabsf(ours), fabsf(theirs)));
}

void difference_find(struct difference *difference, const char *here, const char *there,
                     size_t size)
{
    difference->bytes += size;
    if (memcmp(here, there, size) == 0)
        return;
    for (size_t i = 0; i < size; i++)
        difference->differing_bytes += here[i] != there[i];
    for (size_t i = 0; i + sizeof(float) <= size; i += sizeof(float)) {
        if (memcmp(here + i, there + i, sizeof(float)) != 0)
            compare_floats(difference, here + i, there + i);
    }
}

void difference_add(struct difference *sum, const struct difference *part)
{
    sum->launches += part->launches;
    sum->differing_launches += part->differing_launches;
    sum->bytes += part->bytes;
    sum->differing_bytes += part->differing_bytes;
    sum->differing_floats += part->differing_floats;
    sum->not_finite += part->not_finite;
    sum->largest = fmax(sum->largest, part->largest);
    sum->largest_relative = fmax(sum->largest_relative, part->largest_relative);
}
