/* Extension functions with a wait list. Programs often look one up just before its first use, and
 * then pass it the events of commands that we held, which the driver does not know. */
#ifndef PRELOAD_OPENCL_LAYER_EXTENSION_WAITS_H
#define PRELOAD_OPENCL_LAYER_EXTENSION_WAITS_H

/* Returns a function that translates the wait list and calls `entry`, or else `entry` itself. All
 * held commands must have ended. */
void *extension_waits_wrap(const char *name, void *entry);

#endif
