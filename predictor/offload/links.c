#include "predictor/offload/links.h"

#define ASSUMED_RATE 1e6
#define BIG_CHANGE 1.4

#define FIRST_PROBE_BYTES (64.0 * KIB)
#define LEAST_PROBE_BYTES (16.0 * KIB)
#define MOST_PROBE_BYTES (1.0 * MIB)
#define LEAST_PROBE_SECONDS 0.03
/* The time between probes: some times their own length, and a share of how long the link has been
 * steady, so that a steady one is soon left in peace. */
#define PROBE_SPACING 4.0
#define STEADY_SHARE 0.05
#define MOST_PROBE_GAP 60.0
/* Bytes a second. A fast link has room for more, but a small machine pays for each with its CPU. */
#define MOST_PROBING_RATE 1e6
#define QUICK_CONFIRMATIONS 4
#define LOST_PROBE_SECONDS 2.0

static bool is_big_change(double ratio)
{
    return ratio > BIG_CHANGE || ratio < 1 / BIG_CHANGE;
}

/* A small change is mostly noise, and is followed only in part. */
static void adopt(struct link_belief *link, double up_rate, double down_rate, double when)
{
    bool changed = link->up_rate == 0 || is_big_change(up_rate / link->up_rate) ||
                   is_big_change(down_rate / link->down_rate);
    double share = changed ? 1 : 0.5;
    link->up_rate += share * (up_rate - link->up_rate);
    link->down_rate += share * (down_rate - link->down_rate);
    link->measured = when;
    link->changes = changed ? link->changes + 1 : 0;
    if (changed)
        link->steady_since = when;
}

/* A direction that has not been measured again follows a big `change` of the other. Work scales
 * both, so without the bound of the two figures it would drift for ever. */
static double follow(double rate, double change, const struct scheduler_server *server)
{
    rate *= is_big_change(change) ? change : 1;
    return MIN(MAX(rate, MIN(server->up_rate, server->down_rate)),
               MAX(server->up_rate, server->down_rate));
}

void link_belief_refresh(struct link_belief *link, const struct scheduler_server *server,
                         double now)
{
    bool is_first = link->up_rate == 0;
    bool up_is_new = is_first || server->up_serial > link->up_serial;
    bool down_is_new = is_first || server->down_serial > link->down_serial;
    if (server->up_rate <= 0 || server->down_rate <= 0 || !(up_is_new || down_is_new))
        return;
    double up = server->up_rate, down = server->down_rate;
    adopt(link, up_is_new ? up : follow(link->up_rate, down / link->down_rate, server),
          down_is_new ? down : follow(link->down_rate, up / link->up_rate, server), now);
    link->up_serial = MAX(link->up_serial, server->up_serial);
    link->down_serial = MAX(link->down_serial, server->down_serial);
}

bool link_belief_contradicts(const struct link_belief *link, const struct scheduler_server *server)
{
    return server->up_rate == 0 || is_big_change(link->up_rate / server->up_rate);
}

void link_belief_observe(struct link_belief *link, double up_bytes, double down_bytes,
                         double seconds, double now)
{
    double up = link_belief_up_seconds(link, 1), down = link_belief_down_seconds(link, 1);
    double speed_up = (up * up_bytes + down * down_bytes) / seconds;
    adopt(link, speed_up / up, speed_up / down, now);
    link->probed = now; /* one that is still due would only be in the work's way */
}

double link_belief_up_seconds(const struct link_belief *link, double bytes)
{
    return bytes / (link->up_rate > 0 ? link->up_rate : ASSUMED_RATE);
}

double link_belief_down_seconds(const struct link_belief *link, double bytes)
{
    return bytes / (link->down_rate > 0 ? link->down_rate : ASSUMED_RATE);
}

size_t link_belief_take_probe(struct link_belief *link, double round_trip, double thrift,
                              double now)
{
    double bytes = FIRST_PROBE_BYTES, gap = 0;
    if (link->up_rate > 0) {
        bytes = MIN(link->up_rate, link->down_rate) * MAX(round_trip, LEAST_PROBE_SECONDS);
        bytes = MIN(MAX(bytes, LEAST_PROBE_BYTES), MOST_PROBE_BYTES);
        double length = round_trip + link_belief_up_seconds(link, bytes) +
                        link_belief_down_seconds(link, bytes);
        gap = MAX(PROBE_SPACING * length, STEADY_SHARE * (link->measured - link->steady_since));
        gap = MAX(gap, bytes / MOST_PROBING_RATE);
        /* A probe that was sized for another rate is confirmed at once. */
        if (link->changes > 0 && link->changes <= QUICK_CONFIRMATIONS &&
            !(link->probe_was_full && bytes == MOST_PROBE_BYTES))
            gap = 0;
        gap = thrift * MIN(gap, MOST_PROBE_GAP);
    }
    bool under_way = link->probed > link->measured && now - link->probed < LOST_PROBE_SECONDS;
    if (under_way || now - link->probed < gap)
        return 0;
    link->probed = now;
    link->probe_was_full = bytes == MOST_PROBE_BYTES;
    return (size_t)bytes;
}
