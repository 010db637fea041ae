/* The stub takes the place of dlsym, so that a program that opens OpenCL itself also gets our entry
 * points, and one that asks whether there is any OpenCL gets the truth. */
#ifndef PRELOAD_OPENCL_STUB_LOOKUP_H
#define PRELOAD_OPENCL_STUB_LOOKUP_H

/* The C library's dlsym. RTLD_NEXT is what comes after the stub. */
void *lookup_plainly(void *handle, const char *name);

#endif
