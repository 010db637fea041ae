/* The GPUs that the kernel knows of, so that one is never missed in silence. */
#ifndef RPCD_LISTENER_GPUS_H
#define RPCD_LISTENER_GPUS_H

#include "rpcd/control.h"

/* NVIDIA's driver has a setuid helper load its module and make its device nodes, which a worker
 * cannot run. This runs it, if there is such a GPU and they are missing. */
void gpus_prepare(void);

/* Says of each kind of GPU that is present, but not among `usable`, what to do about it. */
void gpus_warn_of_unusable(const struct usable_gpus *usable);

#endif
