/* The front for local devices. The program keeps its own driver's handles, and the engine's objects
 * are found by them. */
#ifndef PRELOAD_OPENCL_LAYER_LAYER_H
#define PRELOAD_OPENCL_LAYER_LAYER_H

#include "preload/opencl/api/opencl.h"

/* Points the entries of `table` that we have a part in at us. `local` serves them all. */
void layer_install(const cl_icd_dispatch *local, cl_icd_dispatch *table);

/* Each of these does so for one file. */
void platform_intercept(cl_icd_dispatch *table);
void extension_intercept(cl_icd_dispatch *table);
void context_intercept(cl_icd_dispatch *table);
void queue_intercept(cl_icd_dispatch *table);
void memory_intercept(cl_icd_dispatch *table);
void destructor_intercept(cl_icd_dispatch *table);
void sampler_intercept(cl_icd_dispatch *table);
void program_intercept(cl_icd_dispatch *table);
void compile_intercept(cl_icd_dispatch *table);
void kernel_intercept(cl_icd_dispatch *table);
void event_intercept(cl_icd_dispatch *table);
void user_event_intercept(cl_icd_dispatch *table);
void enqueue_intercept(cl_icd_dispatch *table);
void map_intercept(cl_icd_dispatch *table);
void local_calls_intercept(cl_icd_dispatch *table);

#endif
