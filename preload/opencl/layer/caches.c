#include "preload/opencl/layer/caches.h"

#include "common/file.h"
#include "common/macros.h"
#include "common/text.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#define OPENCV_FOLDER "OPENCV_OPENCL_CACHE_DIR"

static bool is_darktable(void)
{
    return strcmp(program_invocation_short_name, "darktable") == 0 ||
           strcmp(program_invocation_short_name, "darktable-cli") == 0;
}

const char *caches_version_suffix(void)
{
    return is_darktable() ? "" : "+eoffload";
}

/* Where we cannot remember sources, it would build again in every run. */
bool caches_turn_down_unknown(void)
{
    AUTO_FREE char *folder = is_darktable() ? file_user_path(USER_CACHE, "binaries") : NULL;
    return folder && file_make_directories(folder, 0700) == 0 && access(folder, W_OK) == 0;
}

static int is_opencv(struct dl_phdr_info *library, UNUSED size_t size, UNUSED void *data)
{
    return strstr(library->dlpi_name, "libopencv_") || strstr(library->dlpi_name, "/cv2");
}

void caches_keep_apart(void)
{
    const char *given = getenv(OPENCV_FOLDER);
    if (!dl_iterate_phdr(is_opencv, NULL) ||
        (given && (strcmp(given, "disabled") == 0 || strstr(given, "eoffload/opencv"))))
        return;
    AUTO_FREE char *folder = given && *given ? text_format("%s/eoffload/opencv", given)
                                             : file_user_path(USER_CACHE, "opencv");
    if (folder && file_make_directories(folder, 0700) == 0)
        setenv(OPENCV_FOLDER, folder, 1);
}
