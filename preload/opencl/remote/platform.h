/* With server devices: the one platform that the program sees. Nothing here needs a lock. */
#ifndef PRELOAD_OPENCL_REMOTE_PLATFORM_H
#define PRELOAD_OPENCL_REMOTE_PLATFORM_H

#include "preload/opencl/remote/object.h"

/* `pool` may be NULL. */
void platform_serve(struct remote_pool *pool);

/* The loader keeps this, so it stays the same when one server takes the place of another. */
cl_platform_id platform_handle(void);

/* The session whose devices are shown now, or NULL. `platform` may be NULL. May wait for a server.
 */
struct remote_session *platform_session(cl_platform_id platform);

#endif
