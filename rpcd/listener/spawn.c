#include "rpcd/listener/spawn.h"

#include "common/text.h"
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

/* A short job spends much of its time in first touches of the memory that a driver has allocated.
 */
static void ask_for_huge_pages(void)
{
    const char *given = getenv("GLIBC_TUNABLES");
    if (given && strstr(given, "hugetlb"))
        return;
    AUTO_FREE char *tunables =
        text_format("glibc.malloc.hugetlb=1%s%s", given ? ":" : "", given ? given : "");
    if (tunables)
        setenv("GLIBC_TUNABLES", tunables, 1);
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

/* The name, the cache, the settings, two lists with a separator, and NULL. */
struct arguments {
    char *words[2 * MOST_PATHS + 5];
    size_t count;
};

static void add_word(struct arguments *arguments, char *word)
{
    if (word)
        arguments->words[arguments->count++] = word;
}

/* Resolved each time, since a link may have been pointed at new keys. */
static void add_paths(struct arguments *arguments, const struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        add_word(arguments, realpath(list->paths[i], NULL));
}

int spawn_worker(struct server *server, uv_process_t *process, int control, uv_exit_cb on_exit)
{
    clean_environment();
    ask_for_huge_pages();
    struct arguments arguments = {0};
    add_word(&arguments, strdup(WORKER_NAME));
    add_word(&arguments, realpath(server->cache.root, NULL));
    add_word(&arguments, realpath("/etc/eoffload", NULL));
    add_paths(&arguments, &server->config->key_files);
    add_word(&arguments, strdup(WORKER_SEPARATOR));
    add_paths(&arguments, &server->config->allowed);

    uv_stdio_container_t streams[] = {
        [STDIN_FILENO] = {.flags = UV_IGNORE},
        [STDOUT_FILENO] = {.flags = UV_IGNORE},
        [STDERR_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [WORKER_CONTROL_FD] = {UV_INHERIT_FD, .data.fd = control},
    };
    const uv_process_options_t options = {
        .file = "/proc/self/exe",
        .args = arguments.words,
        .flags = UV_PROCESS_DETACHED,
        .stdio = streams,
        .stdio_count = ARRAY_SIZE(streams),
        .exit_cb = on_exit,
    };
    int result = uv_spawn(&server->loop, process, &options);
    while (arguments.count > 0)
        free(arguments.words[--arguments.count]);
    return result;
}
