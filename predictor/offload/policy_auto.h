/* Policy auto: work goes where its forecast is cheapest, once the move has been earned. */
#ifndef PREDICTOR_OFFLOAD_POLICY_AUTO_H
#define PREDICTOR_OFFLOAD_POLICY_AUTO_H

#include "predictor/offload/forecast.h"
#include "predictor/offload/learning.h"

/* Fills in the place, the reason, `measure_first` and `patience`. */
void auto_decide(const struct outlook *outlook, const struct forecast *forecast,
                 struct scheduler_decision *decision);

/* Brings the track and the kernels' verdicts up to date with a batch that has been learned from.
 * Returns the local time that a server has spared. */
double auto_review(const struct outlook *outlook, struct scheduler_track *track,
                   const struct scheduler_outcome *outcome, const struct findings *findings);

enum scheduler_route auto_route(struct known_kernel *kernel, const struct scheduler_launch *launch,
                                enum scheduler_reason *reason);

#endif
