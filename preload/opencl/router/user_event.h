/* User events stay the local driver's. While one is unset, waiting for its context's work could
 * mean waiting for the program, so nothing in that context is held or offloaded. */
#ifndef PRELOAD_OPENCL_ROUTER_USER_EVENT_H
#define PRELOAD_OPENCL_ROUTER_USER_EVENT_H

#include "preload/opencl/api/opencl.h"

void user_event_intercept(cl_icd_dispatch *table);

#endif
