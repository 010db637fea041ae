/* What keeps a job off the servers, as far as can be told without asking one. */
#ifndef PRELOAD_OPENCL_ROUTER_ELIGIBILITY_H
#define PRELOAD_OPENCL_ROUTER_ELIGIBILITY_H

#include "preload/opencl/router/job.h"

/* `fit` may be NULL. */
enum reason eligibility_of_launch(const struct job *job, const struct kernel_fit *fit);

enum reason eligibility_of_memory(const struct job *job);

#endif
