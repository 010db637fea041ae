/*
 * Here or there? Places batches of OpenCL work, and learns from how they went. Not thread-safe.
 *
 *   at a kernel's first launch   scheduler_add_kernel
 *   at each launch               scheduler_route, unless commands are held or data is remote
 *   for each held batch          scheduler_decide, then scheduler_report_placed
 *   after every batch            scheduler_report, then scheduler_wants_probe and _wants_build
 *
 * Times are in seconds. Short of memory it learns less, but it always answers.
 */
#ifndef PREDICTOR_OFFLOAD_SCHEDULER_H
#define PREDICTOR_OFFLOAD_SCHEDULER_H

#include "common/settings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SCHEDULER_LOCAL = -1, /* a place; the others are indexes into a batch's servers */
    SCHEDULER_MAX_SERVERS = 16,
    SCHEDULER_SCALARS = 8
};

enum scheduler_policy {
    SCHEDULER_POLICY_AUTO,
    SCHEDULER_POLICY_PAPER,
    SCHEDULER_POLICY_LOCAL,
    SCHEDULER_POLICY_REMOTE,
    SCHEDULER_POLICY_RANDOM
};

/* X(NAME, key for reports, words for people) */
#define SCHEDULER_REASONS(X)                                                              \
    X(POLICY, "policy", "the policy says so")                                             \
    X(NO_SERVER, "no_server", "no server was ready")                                      \
    X(MEASURING, "measuring", "its local time had to be measured")                        \
    X(TOO_LIGHT, "too_light", "it takes less time than a round trip")                     \
    X(LINK_UNKNOWN, "link_unknown", "the link had not been measured yet")                 \
    X(LINK_TOO_SLOW, "link_too_slow", "moving its data costs more than the server saves") \
    X(SERVER_TOO_SLOW, "server_too_slow", "the server is no faster")                      \
    X(SERVER_LATE, "server_late", "the server had not answered in time")                  \
    X(WAS_LOSING, "was_losing", "offloading had cost more time than it saved")            \
    X(MOVE_TOO_DEAR, "move_too_dear", "changing sides would not have paid yet")           \
    X(FASTER, "faster", "it is faster on the server")                                     \
    X(LOOKS_HEAVY, "looks_heavy", "its loops look heavy enough for the server")           \
    X(SAVES_ENERGY, "saves_energy", "it takes less energy there, by the power profile")   \
    X(EXPLORING, "exploring", "that side was due to be measured again")                   \
    X(FOLLOWS_DATA, "follows_data", "its data was there")                                 \
    X(TRAINING, "training", "it was one of the paper's 16 forced offloads")               \
    X(NEIGHBOUR, "neighbour", "the nearest stored case did best there")

enum scheduler_reason {
#define X(name, key, words) SCHEDULER_REASON_##name,
    SCHEDULER_REASONS(X)
#undef X
    SCHEDULER_REASON_COUNT
};

/* Start from zero. */
struct scheduler_launch {
    uint64_t kernel;       /* the same in every run: a hash of source, options, name and device */
    uint64_t work_items;   /* the product of the global sizes */
    uint64_t memory_bytes; /* the sizes of its memory arguments, summed */
    uint32_t repeats;      /* further launches just like it that this entry stands for */
    uint32_t scalar_count; /* this and `scalars` are set by scheduler_launch_add_scalar */
    float scalars[SCHEDULER_SCALARS];
    double seconds; /* for scheduler_report: one launch's time on the device; 0 if not timed */
};

/* A server that is ready for work. */
struct scheduler_server {
    uint64_t id; /* the same in every run, not 0, and no other server's */
    double round_trip;
    double up_rate; /* bytes a second; both are 0 until measured */
    double down_rate;
    uint64_t up_serial; /* each grows whenever its rate is measured */
    uint64_t down_serial;
    uint64_t upload_bytes;   /* resident data that must go up before the batch can run there */
    unsigned missing_builds; /* of the batch's programs, those not yet built there */
};

/* Commands that are placed together. Batches with no launch count too: they show what data the
 * kernels around them take and give. Maps count as reads and writes. */
struct scheduler_batch {
    const struct scheduler_launch *launches;
    size_t launch_count;
    uint64_t argument_sets; /* calls of clSetKernelArg since the last batch */
    uint64_t written_bytes; /* by its own commands */
    uint64_t read_bytes;
    uint64_t download_bytes;   /* resident data that must come back before it can run locally */
    uint64_t checkpoint_bytes; /* what must come back straight after it, if it runs on a server */
    const struct scheduler_server *servers;
    size_t server_count; /* at most SCHEDULER_MAX_SERVERS */
};

/* What the scheduler remembers of one context's recent batches. Start from zero; the fields are
 * the scheduler's own, and hold nothing to free. */
struct scheduler_track {
    uint64_t server;  /* where the last batch with a launch ran; 0 for here */
    uint64_t rival;   /* the place that would have done better lately */
    double regret;    /* by how much */
    double price;     /* of moving the batches that showed it, on average */
    double profit;    /* of the present stay on a server */
    double doubt;     /* what stays that made a loss add to the price of the next */
    double ended;     /* when that batch did */
    double moved;     /* when the present stay began */
    double balance;   /* of the present stay, by the clock and without its first batch */
    unsigned batches; /* in it */
    bool has_moved;
    uint64_t placed;   /* like `server`, but known before the batch has run */
    uint64_t newcomer; /* the last kernel sent to a server for the first time, until it has run */
    uint64_t kernel;   /* of the last launch */
    uint64_t memory_bytes;
    uint64_t written_bytes; /* since then, by batches with no launch */
    uint64_t read_bytes;
    uint32_t reads;
};

enum scheduler_route {
    SCHEDULER_HOLD,        /* keep it for scheduler_decide */
    SCHEDULER_DIRECT,      /* straight to the local driver */
    SCHEDULER_DIRECT_TIMED /* the same, and report its time */
};

struct scheduler_decision {
    int place;
    enum scheduler_reason reason;
    /* If not 0, the place is local, and holds only for the commands up to the first launch of this
     * entry of `launches`, counted from 1. Wait for them, report them as a batch, and ask about the
     * rest. */
    size_t measure_first;
    /* If not 0, the work is so heavy that a connection or a probe is worth waiting for
     * this long. Meanwhile start what is wanted, and ask again. */
    double patience;
    /* If the place is a server with `missing_builds`: start them and wait this long at most, and
     * then run the batch here. */
    double build_patience;
    /* If not 0, only this share of the batch should then run here, before asking again. */
    double meanwhile;
    /* Predictions, with transfers; 0 where there is none. The second is for the best server. */
    double local_seconds;
    double remote_seconds;
};

struct scheduler_outcome {
    int place; /* where it did run, whatever was decided */
    /* From its start, before any resident data moved, to its end; 0 if that is unknown, or
     * includes a wait for other work. */
    double seconds;
    uint64_t sent_bytes; /* on the wire meanwhile; 0 if unknown */
    uint64_t received_bytes;
    bool was_direct; /* so it was not cut where the program waited */
};

struct scheduler;

/* Reads the settings POLICY, OBJECTIVE, POWER_PROFILE and RECORD, and what earlier runs of
 * `program`, a name without its folder, have learned. Returns 0 or a negative errno. */
int scheduler_open(const struct settings *settings, const char *program,
                   struct scheduler **scheduler, struct error *error);

/* Stores what was learned and recorded, or warns. Call it at exit; scheduler_report also calls it
 * now and then. */
void scheduler_save(struct scheduler *scheduler);

/* Saves nothing. Accepts NULL. */
void scheduler_free(struct scheduler *scheduler);

enum scheduler_policy scheduler_policy(const struct scheduler *scheduler);

/* If not, nothing needs to be timed or reported. */
bool scheduler_wants_reports(const struct scheduler *scheduler);

/* Keeps neither text. `source` may be NULL. Adding a kernel again is cheap, and changes nothing. */
void scheduler_add_kernel(struct scheduler *scheduler, uint64_t kernel, const char *name,
                          const char *source);

/* Call for each argument that is passed by value, in order. */
void scheduler_launch_add_scalar(struct scheduler_launch *launch, const void *value, size_t size);

/* Takes tens of nanoseconds for a familiar launch. Sets `*reason` unless it is to be held. */
enum scheduler_route scheduler_route(struct scheduler *scheduler,
                                     const struct scheduler_launch *launch,
                                     enum scheduler_reason *reason);

/* Time the launches of a held batch wherever it runs; a sample will do for long runs. */
struct scheduler_decision scheduler_decide(struct scheduler *scheduler,
                                           const struct scheduler_track *track,
                                           const struct scheduler_batch *batch);

/* Where the batch goes after all. Call it before any time is spent on that. */
void scheduler_report_placed(struct scheduler *scheduler, struct scheduler_track *track,
                             const struct scheduler_batch *batch, int place);

/* `batch` is as it stood before it ran, with the launches' times filled in. Direct launches are
 * reported too, in batches of any size. Leave out a batch that failed or was replayed. Under policy
 * auto, returns the local time that a server has spared. */
double scheduler_report(struct scheduler *scheduler, struct scheduler_track *track,
                        const struct scheduler_batch *batch,
                        const struct scheduler_outcome *outcome);

/* The program has been held up so long by sending to a server, waiting for it, or bringing data
 * home. */
void scheduler_report_spent(struct scheduler *scheduler, struct scheduler_track *track,
                            double seconds);

/* It has waited so long for a connection, a probe or a build. */
void scheduler_report_waiting(struct scheduler *scheduler, double seconds);

/* Starting a build has held it up so long. */
void scheduler_report_asking(struct scheduler *scheduler, double seconds);

/* The work on that server was given up and done here. If the server was to blame, `wasted` is how
 * long it was waited for, and it is left alone for many times that; else 0. */
void scheduler_report_late(struct scheduler *scheduler, struct scheduler_track *track,
                           uint64_t server, double wasted);

/*
 * Work for the background. Ask after a report, when a server becomes ready, and every 50 ms or so
 * while a timed local launch is running, with `running` the time for which it has been (else 0).
 */

/* Returns how many bytes to send each way to measure the link now, or 0 for no probe. */
size_t scheduler_wants_probe(struct scheduler *scheduler, const struct scheduler_server *server,
                             double running);

/* Whether the kernel's program is worth building on the server before it is needed. */
bool scheduler_wants_build(struct scheduler *scheduler, const struct scheduler_server *server,
                           uint64_t kernel, double running);

/* Whether its times, in this run or the last, say so. */
bool scheduler_expects_offload(const struct scheduler *scheduler, uint64_t kernel);

const char *scheduler_reason_key(enum scheduler_reason reason);
const char *scheduler_reason_words(enum scheduler_reason reason);

#endif
