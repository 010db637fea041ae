/* Finds the cheapest allowed setting that is predicted to hold a frame rate. */
#ifndef PREDICTOR_FPS_SEARCH_H
#define PREDICTOR_FPS_SEARCH_H

#include "predictor/fps/machine.h"

/* Replaces `fps`, one for each setting, with the nearest values that never fall as a cluster's
 * frequency rises. A network's predictions can. */
void fps_make_monotonic(const struct fps_machine *machine, double *fps);

/* Takes monotonic predictions. Where no setting reaches the target, returns the fastest. */
size_t fps_search(const struct fps_machine *machine, const double *fps, double target);

#endif
