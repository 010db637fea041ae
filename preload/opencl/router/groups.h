/* The work-group size of a launch that leaves it to the driver. The program sized its memory by the
 * local driver's answers, and a replay must come out the same, so the server may not choose. */
#ifndef PRELOAD_OPENCL_ROUTER_GROUPS_H
#define PRELOAD_OPENCL_ROUTER_GROUPS_H

#include "preload/opencl/router/job.h"

/* Gives the launch a size that suits both sides, if its kernel can tell. Returns why there is none,
 * if so. The kernel must have its twin. Needs the turn. */
enum reason groups_choose(struct job *job);

/* The program has looked up clGetKernelSuggestedLocalWorkSizeKHR, so it may count on the answers.
 */
void groups_note_suggestions(void);

#endif
