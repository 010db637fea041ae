/* Images, beyond what they share with buffers. */
#ifndef PRELOAD_OPENCL_REMOTE_IMAGE_H
#define PRELOAD_OPENCL_REMOTE_IMAGE_H

#include "preload/opencl/remote/memory.h"

/* How the image lies in host memory. The slice pitch is 0 unless it has slices or layers. */
size_t image_row_pitch(cl_mem image);
size_t image_slice_pitch(cl_mem image);

#endif
