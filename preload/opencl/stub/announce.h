/* Tells the OpenCL loader of us, through the environment. */
#ifndef PRELOAD_OPENCL_STUB_ANNOUNCE_H
#define PRELOAD_OPENCL_STUB_ANNOUNCE_H

/* Adds `stub` to the loader's layers. The loader loads no layer where it has no driver, so for
 * server devices it also makes `core` the only driver. Doing it again changes nothing. */
void announce(const char *stub, const char *core);

#endif
