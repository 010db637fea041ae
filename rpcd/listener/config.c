#include "rpcd/listener/config.h"

#include "common/options.h"
#include "common/text.h"
#include "wire/key.h"

#include <string.h>

#define LONGEST_TIMEOUT_S 86400

/* The flags that need more than options_parse does. */
struct words {
    const char *listen, *status, *key_file, *allow, *device, *cluster, *user, *log;
    bool insecure;
    double client_timeout, handshake_timeout, drain_timeout;
};

/* options_parse keeps only the last of a repeated flag. Returns false if there are too many. */
static bool collect_paths(struct path_list *list, const char *flag, char **argv)
{
    size_t length = strlen(flag);
    for (; *argv; argv++) {
        if (strncmp(*argv, flag, length) != 0)
            continue;
        const char *rest = *argv + length;
        const char *path = *rest == '=' ? rest + 1 : *rest ? NULL : argv[1];
        if (path && list->count == MOST_PATHS)
            return false;
        if (path)
            list->paths[list->count++] = path;
    }
    return true;
}

static void find_usual_key_file(struct config *config)
{
    AUTO_FREE char *path = key_file_of_server();
    if (!path || access(path, F_OK) < 0)
        return;
    snprintf(config->usual_key_file, sizeof config->usual_key_file, "%s", path);
    config->key_files = (struct path_list){{config->usual_key_file}, 1};
}

static bool check_allowed(const struct path_list *allowed, struct error *error)
{
    for (size_t i = 0; i < allowed->count; i++) {
        if (access(allowed->paths[i], F_OK) < 0)
            return error_set(error, false, "--allow is \"%s\": %m", allowed->paths[i]);
    }
    return true;
}

static bool take_text(const char *flag, const char *text, char *field, size_t size,
                      struct error *error)
{
    return (size_t)snprintf(field, size, "%s", text ? text : "") < size ||
           error_set(error, false, "%s is too long", flag);
}

static bool take_seconds(const char *flag, double seconds, uint32_t *ms, struct error *error)
{
    if (seconds < 0.1 || seconds > LONGEST_TIMEOUT_S)
        return error_set(error, false, "%s is %g; expected 0.1 to %d seconds", flag, seconds,
                         LONGEST_TIMEOUT_S);
    *ms = (uint32_t)(seconds * 1000);
    return true;
}

static bool take_log_level(const char *name, enum log_level *level, struct error *error)
{
    int found = name && name[0] ? text_find_name(log_level_names, name) : LOG_LEVEL_WARN;
    if (found < 0)
        return error_set(error, false, "the log level is \"%s\"; expected off, warn, info or debug",
                         name);
    *level = (enum log_level)found;
    return true;
}

static bool check_choices(const struct config *config, const struct words *words,
                          struct error *error)
{
    if (!words->insecure && config->key_files.count == 0)
        return error_set(error, false,
                         "a key is needed: pair a client with \"eoffload invite\" first, pass "
                         "--key-file FILE, or let anyone in with --insecure");
    if (words->insecure && words->key_file)
        return error_set(error, false, "--key-file and --insecure exclude each other");
    if (config->clients == 0 || config->worker.limits.objects == 0)
        return error_set(error, false, "--max-clients and --max-objects must be at least 1");
    if (config->spares == 0 || config->spares > MOST_SPARES)
        return error_set(error, false, "--spares must be from 1 to %d", MOST_SPARES);
    return true;
}

static bool take_words(struct config *config, const struct words *words, struct error *error)
{
    struct worker_setup *worker = &config->worker;
    if (!words->insecure && !words->key_file)
        find_usual_key_file(config);
    return check_choices(config, words, error) && check_allowed(&config->allowed, error) &&
           address_parse(words->listen, &config->listen, error) == 0 &&
           (!words->status || address_parse(words->status, &config->status, error) == 0) &&
           take_text("--device", words->device, worker->device, sizeof worker->device, error) &&
           take_text("--cluster", words->cluster, worker->cluster, sizeof worker->cluster, error) &&
           take_text("--user", words->user, worker->user, sizeof worker->user, error) &&
           take_seconds("--client-timeout", words->client_timeout,
                        &worker->limits.client_timeout_ms, error) &&
           take_seconds("--handshake-timeout", words->handshake_timeout,
                        &config->handshake_timeout_ms, error) &&
           take_seconds("--drain-timeout", words->drain_timeout, &config->drain_timeout_ms,
                        error) &&
           take_log_level(words->log, &worker->log_level, error);
}

int config_parse(struct config *config, int argc, char **argv)
{
    *config = (struct config){
        .clients = 512,
        .spares = 2,
        .cache_bytes = 1024 * MIB,
        .worker.limits = {.objects = 1000000, .content_bytes = UINT64_C(4096) * MIB},
    };
    struct words words = {
        .listen = "127.0.0.1",
        .user = geteuid() == 0 ? "nobody" : NULL,
        .log = getenv("EOFFLOAD_LOG"),
        .client_timeout = 60,
        .handshake_timeout = 10,
        .drain_timeout = 30,
    };
    struct limits *limits = &config->worker.limits;
    const struct flag flags[] = {
        {"listen", "HOST:PORT", "where to serve; port 0 picks one (127.0.0.1:7457)",
         .text = &words.listen},
        {"key-file", "FILE", "keys that may connect; may be repeated (those of eoffload invite)",
         .text = &words.key_file},
        {"insecure", NULL, "plain TCP, open to anyone who can reach it", .is_set = &words.insecure},
        {"device", "WHICH", "gpu, cpu, all, a number or part of a name (the first GPU)",
         .text = &words.device},
        {"cluster", "NAME", "pin workers to this CPU cluster", .text = &words.cluster},
        {"user", "NAME", "who workers are, when started as root (nobody)", .text = &words.user},
        {"allow", "PATH", "more that workers may read, or a device; may be repeated",
         .text = &words.allow},
        {"cache-dir", "FOLDER", "for compiled programs and uploads (~/.cache/eoffload/rpcd)",
         .text = &config->cache_folder},
        {"cache-size", "SIZE", "the most that the programs may take (1G)",
         .bytes = &config->cache_bytes},
        {"content-cache-size", "SIZE", "the same for uploads that come again; 0 keeps none (4G)",
         .bytes = &limits->content_bytes},
        {"status", "HOST:PORT", "serve /healthz and /metrics there", .text = &words.status},
        {"max-clients", "N", "clients at once (512)", .count = &config->clients},
        {"max-memory", "SIZE", "buffers and images of one client (all the device has)",
         .bytes = &limits->memory_bytes},
        {"max-objects", "N", "objects of one client (1000000)", .count = &limits->objects},
        {"spares", "N", "workers started ahead of time (2)", .count = &config->spares},
        {"client-timeout", "S", "drop a client that is silent for so long (60)",
         .number = &words.client_timeout},
        {"handshake-timeout", "S", "time to prove a key (10)", .number = &words.handshake_timeout},
        {"drain-timeout", "S", "time for clients to leave after SIGTERM (30)",
         .number = &words.drain_timeout},
        {"log", "LEVEL", "off, warn, info or debug ($EOFFLOAD_LOG, or warn)", .text = &words.log},
        {0},
    };
    const struct options options = {
        .command = "rpcd",
        .description = "Runs the OpenCL work of eoffload's clients on this machine's device.\n"
                       "Whoever holds a key can run code here. Changes to the key files are taken\n"
                       "up as they happen. SIGTERM lets clients leave, and then stops.",
        .flags = flags,
    };
    if (!collect_paths(&config->key_files, "--key-file", argv))
        return options_wrong_call(&options, "more than %d key files; one file can hold many keys",
                                  MOST_PATHS);
    if (!collect_paths(&config->allowed, "--allow", argv))
        return options_wrong_call(&options, "--allow comes more than %d times; name their folders",
                                  MOST_PATHS);
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct error error;
    if (!take_words(config, &words, &error))
        return options_wrong_call(&options, "%s", error.message);
    return OPTIONS_GO_ON;
}
