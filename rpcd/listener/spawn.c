#include "rpcd/listener/spawn.h"

#include "rpcd/listener/server.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Takes our library out of a list of paths, or a worker would offload its work in turn. */
static void strip_our_library(const char *variable)
{
    const char *value = getenv(variable);
    if (!value || !strstr(value, "eoffload"))
        return;
    AUTO_FREE char *list = strdup(value);
    AUTO_FREE char *kept = calloc(strlen(value) + 2, 1);
    char *end = kept;
    for (char *rest = kept ? list : NULL, *path; (path = strsep(&rest, ": "));) {
        if (path[0] && !starts_with(basename(path), "libeoffload") &&
            !starts_with(basename(path), "eoffload"))
            end = stpcpy(stpcpy(end, ":"), path);
    }
    if (end == kept)
        unsetenv(variable);
    else
        setenv(variable, kept + 1, 1);
}

/* Changes this process's own environment, which workers inherit. */
static void clean_environment(void)
{
    strip_our_library("LD_PRELOAD");
    strip_our_library("OPENCL_LAYERS");
    strip_our_library("OCL_ICD_VENDORS");
    const char *vendors = getenv("EOFFLOAD_SAVED_VENDORS");
    if (vendors && vendors[0])
        setenv("OCL_ICD_VENDORS", vendors, 1);
    for (size_t i = 0; environ[i];) {
        char name[128];
        size_t length = strcspn(environ[i], "=");
        snprintf(name, sizeof name, "%.*s", (int)length, environ[i]);
        if (starts_with(name, "EOFFLOAD_") && strcmp(name, "EOFFLOAD_SYSFS") != 0 &&
            length < sizeof name && environ[i][length])
            unsetenv(name);
        else
            i++;
    }
}

int spawn_worker(struct server *server, uv_process_t *process, int control, uv_exit_cb on_exit)
{
    clean_environment();

    /* Resolved each time, since a link may have been pointed at new keys. */
    char *arguments[MOST_KEY_FILES + 3] = {WORKER_NAME, server->folders.root};
    char **key_files = arguments + 2;
    for (size_t i = 0, count = 0; i < server->config->key_file_count; i++) {
        key_files[count] = realpath(server->config->key_files[i], NULL);
        count += key_files[count] != NULL;
    }

    uv_stdio_container_t streams[] = {
        [STDIN_FILENO] = {.flags = UV_IGNORE},
        [STDOUT_FILENO] = {.flags = UV_IGNORE},
        [STDERR_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [WORKER_CONTROL_FD] = {UV_INHERIT_FD, .data.fd = control},
    };
    const uv_process_options_t options = {
        .file = "/proc/self/exe",
        .args = arguments,
        .flags = UV_PROCESS_DETACHED,
        .stdio = streams,
        .stdio_count = ARRAY_SIZE(streams),
        .exit_cb = on_exit,
    };
    int result = uv_spawn(&server->loop, process, &options);
    for (; *key_files; key_files++)
        free(*key_files);
    return result;
}
