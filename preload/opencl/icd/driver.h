/* The front for server devices: an OpenCL driver of our own, over the engine alone. */
#ifndef PRELOAD_OPENCL_ICD_DRIVER_H
#define PRELOAD_OPENCL_ICD_DRIVER_H

#include "preload/opencl/api/opencl.h"

void icd_install(cl_icd_dispatch *table);
void icd_after_fork(void);

/* Each of these puts one file's entry points into the driver's table. */

void platform_install(cl_icd_dispatch *table);
void device_install(cl_icd_dispatch *table);
void context_install(cl_icd_dispatch *table);
void queue_install(cl_icd_dispatch *table);
void memory_install(cl_icd_dispatch *table);
void image_install(cl_icd_dispatch *table);
void map_install(cl_icd_dispatch *table);
void sampler_install(cl_icd_dispatch *table);
void program_install(cl_icd_dispatch *table);
void build_install(cl_icd_dispatch *table);
void kernel_install(cl_icd_dispatch *table);
void arguments_install(cl_icd_dispatch *table);
void event_install(cl_icd_dispatch *table);
void enqueue_install(cl_icd_dispatch *table);
void unsupported_install(cl_icd_dispatch *table);

#endif
