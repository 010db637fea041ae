/* Programs are found from outside, so that being visible costs them nothing. */
#include "cli/status/sockets.h"
#include "cli/status/status.h"
#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "wire/address.h"

#include <dirent.h>
#include <glob.h>
#include <string.h>

#define LARGEST_FILE (64 * MIB)

/* Returns malloc'd contents, or NULL. */
static char *read_about(int pid, const char *name, size_t *size)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, name);
    char *text = NULL;
    return path && file_read(path, LARGEST_FILE, &text, size) == 0 ? text : NULL;
}

json_t *status_program_name(int pid)
{
    AUTO_FREE char *words = read_about(pid, "cmdline", NULL);
    return json_text(words ? basename(words) : "");
}

/* The malloc'd list that the program goes by, or NULL. */
static char *servers_of(int pid, const char *program)
{
    static const char variable[] = "EOFFLOAD_SERVERS=";
    size_t size = 0;
    AUTO_FREE char *environment = read_about(pid, "environ", &size);
    for (const char *entry = environment; entry && entry < environment + size;
         entry += strlen(entry) + 1) {
        if (strncmp(entry, variable, strlen(variable)) == 0)
            return strdup(entry + strlen(variable));
    }
    struct settings *settings;
    settings_load_files(program, &settings, NULL);
    const char *stored = settings ? settings_get(settings, SETTING_SERVERS) : NULL;
    char *list = stored ? strdup(stored) : NULL;
    settings_free(settings);
    return list;
}

/* The port tells our connections from the program's own; a name may have changed its address. */
static bool has_port_of(const char *servers, const char *peer)
{
    AUTO_FREE char *list = servers ? strdup(servers) : NULL;
    for (char *rest = list, *text; (text = strsep(&rest, SETTINGS_SEPARATORS));) {
        struct address server;
        if (address_parse(text, &server, NULL) == 0 &&
            strcmp(server.port, strrchr(peer, ':') + 1) == 0)
            return true;
    }
    return false;
}

/* Those of `sockets` that the process has open. */
static json_t *connections_of(int pid, const json_t *sockets)
{
    json_t *found = json_array();
    AUTO_FREE char *path = text_format("/proc/%d/fd", pid);
    DIR *descriptors = path ? opendir(path) : NULL;
    if (!descriptors)
        return found;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char target[32] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0)
            json_array_append(found, json_object_get(sockets, target));
    }
    closedir(descriptors);
    return found;
}

static void add_program(json_t *programs, int pid, const json_t *sockets)
{
    json_auto_t *connections = connections_of(pid, sockets);
    AUTO_FREE char *maps = json_array_size(connections) ? read_about(pid, "maps", NULL) : NULL;
    if (!maps || !strstr(maps, "/libeoffload-core.so"))
        return;
    json_auto_t *name = status_program_name(pid);
    AUTO_FREE char *servers = name ? servers_of(pid, json_string_value(name)) : NULL;
    for (size_t i = json_array_size(connections); i-- > 0;) {
        if (!has_port_of(servers, json_text_at(json_array_get(connections, i), "server")))
            json_array_remove(connections, i);
    }
    if (json_array_size(connections) > 0)
        json_array_append_new(programs, json_pack("{si sO sO}", "pid", pid, "program", name,
                                                  "connections", connections));
}

json_t *status_programs(void)
{
    json_t *programs = json_array();
    json_auto_t *sockets = sockets_list();
    glob_t processes;
    if (glob("/proc/[0-9]*", 0, NULL, &processes) != 0)
        return programs;
    for (size_t i = 0; i < processes.gl_pathc; i++)
        add_program(programs, (int)strtol(basename(processes.gl_pathv[i]), NULL, 10), sockets);
    globfree(&processes);
    return programs;
}
