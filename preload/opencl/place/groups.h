/* The work-group size of a launch that leaves it to the driver. The program sized its memory by the
 * local driver's answers, and a replay must come out the same, so the server may not choose. */
#ifndef PRELOAD_OPENCL_PLACE_GROUPS_H
#define PRELOAD_OPENCL_PLACE_GROUPS_H

#include "preload/opencl/state/reason.h"

struct job;
struct launch_limits;
struct local;

/* Gives the launch a size that suits both sides, if its kernel can tell. Returns why there is none,
 * if so. `there` are the server's limits. Needs the turn. */
enum reason groups_choose(const struct local *local, struct job *job,
                          const struct launch_limits *there);

/* The program has looked up clGetKernelSuggestedLocalWorkSizeKHR, so it may count on the answers.
 */
void groups_note_suggestions(void);

#endif
