#include "predictor/offload/neighbours.h"

#include "common/macros.h"

#include <math.h>

#define MOST_CTOC 1e9
/* A constant length lets the compiler use vector instructions. */
#define BLOCK 40
_Static_assert(NEIGHBOURS_RING % BLOCK == 0, "the ring is scanned in whole blocks");

struct voter {
    float distance; /* squared */
    size_t age;
    bool offload;
};

double neighbours_ctoc(double local_seconds, double transfer_bytes, double rate)
{
    return MIN(local_seconds * rate / MAX(transfer_bytes, 1), MOST_CTOC);
}

void neighbours_add(struct neighbours *neighbours, struct attributes attributes, bool offload)
{
    neighbours->ctoc[neighbours->next] = (float)attributes.ctoc;
    neighbours->n_argset[neighbours->next] = (float)attributes.n_argset;
    neighbours->offload[neighbours->next] = offload;
    neighbours->next = (neighbours->next + 1) % NEIGHBOURS_RING;
    neighbours->count = MIN(neighbours->count + 1, NEIGHBOURS_RING);
}

static bool comes_before(struct voter a, struct voter b)
{
    return a.distance < b.distance || (a.distance == b.distance && a.age < b.age);
}

static void rank_voter(struct voter *nearest, size_t count, struct voter voter)
{
    for (size_t rank = 0; rank < count; rank++) {
        if (comes_before(voter, nearest[rank])) {
            struct voter displaced = nearest[rank];
            nearest[rank] = voter;
            voter = displaced;
        }
    }
}

/* Returns how many of the block's distances are within `bound`. */
static int measure_block(const struct neighbours *neighbours, size_t first, float ctoc,
                         float n_argset, float bound, float distances[restrict BLOCK])
{
    const float *ctocs = neighbours->ctoc + first, *n_argsets = neighbours->n_argset + first;
    int within = 0;
    for (int i = 0; i < BLOCK; i++) {
        float across = ctocs[i] - ctoc, along = n_argsets[i] - n_argset;
        distances[i] = across * across + along * along;
        within += distances[i] <= bound;
    }
    return within;
}

bool neighbours_vote(const struct neighbours *neighbours, struct attributes attributes,
                     size_t voters)
{
    struct voter nearest[NEIGHBOURS_MOST_VOTERS];
    voters = MIN(MIN(voters, NEIGHBOURS_MOST_VOTERS), neighbours->count);
    for (size_t rank = 0; rank < voters; rank++)
        nearest[rank] = (struct voter){INFINITY, NEIGHBOURS_RING, false};

    for (size_t first = 0; first < neighbours->count && voters > 0; first += BLOCK) {
        float distances[BLOCK];
        if (measure_block(neighbours, first, (float)attributes.ctoc, (float)attributes.n_argset,
                          nearest[voters - 1].distance, distances) == 0)
            continue;
        for (size_t i = first; i < MIN(first + BLOCK, neighbours->count); i++) {
            if (distances[i - first] > nearest[voters - 1].distance)
                continue;
            size_t age = neighbours->next - i + (i < neighbours->next ? 0 : NEIGHBOURS_RING) - 1;
            rank_voter(nearest, voters,
                       (struct voter){distances[i - first], age, neighbours->offload[i]});
        }
    }
    size_t ayes = 0;
    for (size_t rank = 0; rank < voters; rank++)
        ayes += nearest[rank].offload;
    return 2 * ayes > voters;
}
