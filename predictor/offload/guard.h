/*
 * Keeps account of what offloading has really cost, by the clock, and of the local time that it has
 * spared. It is for whatever the forecasts leave out. A loss is paid off by a share of the time
 * that the program goes on running, in this run or later ones, and until then work stays local.
 */
#ifndef PREDICTOR_OFFLOAD_GUARD_H
#define PREDICTOR_OFFLOAD_GUARD_H

#include "predictor/offload/knowledge.h"

/* Start from zero. Negative debts are savings. */
struct guard {
    double debt;
    /* The same, but a kernel's very first launch on a server counts as it would the next time. */
    double lasting_debt;
    double updated;
    double opened;
};

/* `inherited` is the lasting debt of the last run. */
void guard_open(struct guard *guard, double inherited, double now);

/* For a batch that is about to be sent to `track->placed`. */
void guard_note_newcomers(struct scheduler_track *track, const struct knowledge *knowledge,
                          const struct scheduler_batch *batch);

/* `seconds` is a cost, or if negative a saving. */
void guard_enter(struct guard *guard, struct scheduler_track *track, double seconds);

/* A batch has run on a server, where it should usually take `usual` seconds. */
void guard_credit(struct guard *guard, struct scheduler_track *track, double spared, double usual);

/* Whether the track's work may go to a server, or stay on one, which it would cost `leaving` to
 * leave. */
bool guard_allows(struct guard *guard, const struct scheduler_track *track, double leaving,
                  double now);

/* What offloading has gained so far; 0 while it is behind. */
double guard_savings(const struct guard *guard);

/* Whether so many seconds may be lost on a move, should the program end straight after it. */
bool guard_may_stake(const struct guard *guard, double seconds, double now);

/* Time spent on a build or a connection, which the next run does not inherit. */
void guard_enter_wait(struct guard *guard, double seconds);

/* How much of a wait that may be in vain can be afforded. */
double guard_limit_wait(struct guard *guard, double seconds, double now);

/* What the next run inherits. */
double guard_bequest(struct guard *guard, double now);

#endif
