#include "predictor/energy/machine/power_curve.h"

#include "common/macros.h"
#include "predictor/energy/machine/boards.h"
#include "predictor/energy/machine/processors.h"

#include <math.h>

#define FULL (POWER_CURVE_POINTS - 1)

/* The measured servers' years, past which the law is not drawn out. Their draw fell fast until
 * TURNING_YEAR, and slowly since. */
#define FIRST_YEAR 2006
#define TURNING_YEAR 2013
#define LAST_YEAR 2021

/* By what factor a figure may be off where no measurement tells. */
#define DOUBT_SAME_BOARD 1.5
#define DOUBT_SAME_CHIP 2.0
#define DOUBT_HOST 1.7
#define DOUBT_NO_SERVER 2.5
#define DOUBT_UNKNOWN 3.0

#define WATTS_A_CORE 8.0 /* for a processor of no known name */
#define FEWEST_CPUS_OF_A_SERVER 32

const double power_curve_loads[POWER_CURVE_POINTS] = {0, 0.1, 0.5, 1};

static const struct server_law server_laws[POWER_CURVE_POINTS] = {
#include "predictor/energy/machine/servers.inc"
};

static const struct processor_generation unknown_generation = {
    .name = "unknown", .year = 2019, .tdp = 205, .cores = 28, .threads_a_core = 2};

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static struct power_range between(struct power_range a, struct power_range b, double share)
{
    return (struct power_range){a.watts + share * (b.watts - a.watts),
                                a.low + share * (b.low - a.low),
                                a.high + share * (b.high - a.high)};
}

struct power_range power_curve_at(const struct power_curve *curve, double load)
{
    int point = 1;
    while (point < FULL && load > power_curve_loads[point])
        point++;
    double start = power_curve_loads[point - 1];
    return between(curve->points[point - 1], curve->points[point],
                   (load - start) / (power_curve_loads[point] - start));
}

/* Independent doubts add up as the squares of their logarithms. */
static void widen(struct power_curve *curve, double factor)
{
    for (int point = 0; point <= FULL; point++) {
        struct power_range *range = &curve->points[point];
        range->low = range->watts / exp(hypot(log(range->watts / range->low), log(factor)));
        range->high = range->watts * exp(hypot(log(range->high / range->watts), log(factor)));
    }
}

/* The part of a machine that `cpus` of its CPUs stand for. What the others do is not known, so each
 * busy CPU costs the same. */
static void take_share(struct power_curve *curve, unsigned cpus)
{
    const struct power_range none = {0};
    struct power_range idle = between(none, curve->points[0], (double)cpus / curve->cpus),
                       full = between(none, curve->points[FULL], (double)cpus / curve->cpus);
    for (int point = 0; point <= FULL; point++)
        curve->points[point] = between(idle, full, power_curve_loads[point]);
    curve->cpus = cpus;
}

/* x86 */

/* A real machine, whether it describes itself or is guessed from one of its guests. */
struct server {
    double tdp, chips, cores, memory_gib, year;
};

static void list_traits(const struct server *server, double traits[SERVER_TRAITS])
{
    double year = clamp(server->year, FIRST_YEAR, LAST_YEAR) - TURNING_YEAR;
    double memory_gib = server->memory_gib > 0 ? server->memory_gib : 2 * server->cores;
    const double values[SERVER_TRAITS] = {1,
                                          log(server->tdp),
                                          log(server->chips),
                                          log(server->cores),
                                          log(clamp(memory_gib, 1, 16 * server->cores)),
                                          year,
                                          fmin(year, 0)};
    for (int i = 0; i < SERVER_TRAITS; i++)
        traits[i] = values[i];
}

static struct power_curve apply_law(const struct server *server, unsigned cpus,
                                    const struct server_law laws[POWER_CURVE_POINTS])
{
    struct power_curve curve = {.cpus = cpus};
    double traits[SERVER_TRAITS], watts = 0;
    list_traits(server, traits);
    for (int point = 0; point <= FULL; point++) {
        double logarithm = 0;
        for (int i = 0; i < SERVER_TRAITS; i++)
            logarithm += laws[point].weights[i] * traits[i];
        /* The points are fitted apart, yet work must never look free. */
        watts = fmax(exp(logarithm), 1.02 * watts);
        curve.points[point] = (struct power_range){watts, watts * exp(laws[point].low),
                                                   watts * exp(laws[point].high)};
    }
    return curve;
}

/* The TDP is 0 if the processor is not in the catalogue. */
static struct server describe(const struct platform *platform)
{
    struct processor_key key = processor_key(platform->processor);
    const struct processor_generation *generation = processor_generation(platform);
    int year = processor_year(&key);
    /* A name without a number, such as a hypervisor's "Xeon", tells less than the model. */
    if (generation && (year == 0 || processor_tdp(&key) == 0))
        year = generation->year;
    return (struct server){processor_tdp(&key), platform->chips, platform->cores,
                           platform->memory_gib, year ? year : LAST_YEAR};
}

static struct server describe_with_a_guess(const struct platform *platform)
{
    struct server server = describe(platform);
    if (server.tdp == 0)
        server.tdp = clamp(WATTS_A_CORE * server.cores / server.chips, 45, 350);
    return server;
}

void server_traits(const struct platform *platform, double traits[SERVER_TRAITS])
{
    struct server server = describe_with_a_guess(platform);
    list_traits(&server, traits);
}

struct power_curve power_curve_by_law(const struct platform *platform,
                                      const struct server_law laws[POWER_CURVE_POINTS])
{
    struct server server = describe_with_a_guess(platform);
    struct power_curve curve = apply_law(&server, platform->cpus, laws);
    struct processor_key key = processor_key(platform->processor);
    bool is_known = processor_tdp(&key) > 0;
    if (!processor_is_for_servers(&key))
        widen(&curve, is_known ? DOUBT_NO_SERVER : DOUBT_UNKNOWN);
    else if (!is_known)
        widen(&curve, DOUBT_HOST);
    snprintf(curve.name, sizeof curve.name, "this machine (%u x %s, %s %g W; %u cores)",
             platform->chips, platform->processor, is_known ? "TDP" : "TDP guessed as", server.tdp,
             platform->cores);
    return curve;
}

/* A guest sees neither how many chips its host has nor how many cores. A server is taken to have
 * two chips with their generation's cores for each watt, and any other host one small chip. */
static struct power_curve guest_of_x86(const struct platform *platform)
{
    struct server host = describe(platform);
    struct processor_key key = processor_key(platform->processor);
    const struct processor_generation *generation = processor_generation(platform);
    bool is_server = host.tdp == 0 || (generation && processor_is_for_servers(&key));
    double doubt = !is_server ? DOUBT_NO_SERVER : generation ? DOUBT_HOST : DOUBT_UNKNOWN;
    generation = is_server && generation ? generation : &unknown_generation;
    if (host.tdp == 0) {
        host.tdp = generation->tdp;
        host.year = generation->year;
    }
    host.chips = is_server ? 2 : 1;
    host.cores = is_server ? 2 * round(generation->cores * host.tdp / generation->tdp)
                           : clamp(round(host.tdp / WATTS_A_CORE), 4, 16);
    unsigned cpus = MAX((unsigned)host.cores * generation->threads_a_core, platform->cpus);
    host.cores = (double)cpus / generation->threads_a_core;
    host.memory_gib = 0;

    struct power_curve curve = apply_law(&host, cpus, server_laws);
    take_share(&curve, platform->cpus);
    widen(&curve, doubt);
    snprintf(curve.name, sizeof curve.name,
             "this virtual machine (%.64s%s%s; %u of its host's roughly %u CPUs)",
             platform->processor, generation->vendor ? ", " : "",
             generation->vendor ? generation->name : "", platform->cpus, cpus);
    return curve;
}

/* Boards */

static struct power_curve like_board(const struct board *board, unsigned cpus, double doubt)
{
    struct power_curve curve = {.cpus = cpus};
    for (int point = 0; point <= FULL; point++) {
        double watts =
            board->idle_watts + power_curve_loads[point] * (board->busy_watts - board->idle_watts);
        curve.points[point] = (struct power_range){watts, watts / doubt, watts * doubt};
    }
    return curve;
}

/* Arm's cores for servers: N1, V1, N2, V2, V3 and N3. */
static bool is_neoverse(const struct platform *platform)
{
    static const unsigned parts[] = {0xd0c, 0xd40, 0xd49, 0xd4f, 0xd84, 0xd8e};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (platform->vendor == PLATFORM_ARM && platform->model == parts[i])
            return true;
    }
    return false;
}

static struct power_curve without_x86(const struct platform *platform)
{
    const struct board *board = board_with_same_chip(platform);
    const char *name = platform->board[0] ? platform->board : "no name";
    struct power_curve curve;
    if (platform->is_virtual || is_neoverse(platform) ||
        platform->cpus >= FEWEST_CPUS_OF_A_SERVER) {
        curve = like_board(&board_arm_server, BOARD_ARM_SERVER_CPUS, DOUBT_UNKNOWN);
        take_share(&curve, platform->cpus);
        snprintf(curve.name, sizeof curve.name, "this %smachine (%s; taken as %u CPUs of an %s)",
                 platform->is_virtual ? "virtual " : "", name, platform->cpus,
                 board_arm_server.name);
    } else {
        curve = like_board(board ? board : &board_typical, platform->cpus,
                           board ? DOUBT_SAME_CHIP : DOUBT_UNKNOWN);
        snprintf(curve.name, sizeof curve.name, "this board (%s; taken as %s%s)", name,
                 board ? board->name : board_typical.name, board ? ", for its chip" : "");
    }
    return curve;
}

struct power_curve power_curve_recognise(const struct platform *platform)
{
    const struct board *board = platform->is_virtual ? NULL : board_find(platform);
    if (board) {
        struct power_curve curve = like_board(board, platform->cpus, DOUBT_SAME_BOARD);
        snprintf(curve.name, sizeof curve.name, "this %s", board->name);
        return curve;
    }
    if (!platform_is_x86(platform))
        return without_x86(platform);
    return platform->is_virtual ? guest_of_x86(platform)
                                : power_curve_by_law(platform, server_laws);
}
