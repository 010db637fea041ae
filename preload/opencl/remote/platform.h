/* With server devices: the one platform that the program sees. Nothing here needs a lock. */
#ifndef PRELOAD_OPENCL_REMOTE_PLATFORM_H
#define PRELOAD_OPENCL_REMOTE_PLATFORM_H

#include "preload/opencl/remote/object.h"

/* `pool` may be NULL. */
void platform_serve(struct remote_pool *pool);

/* The session of a platform, where NULL means the default one; NULL if it is no platform. */
struct remote_session *platform_session(cl_platform_id platform);

#endif
