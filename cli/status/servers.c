#include "cli/child.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"
#include "cli/status/status.h"
#include "common/json.h"
#include "common/progress.h"

#include <string.h>

static json_t *describe(const char *program, const char *address, const char *core)
{
    struct probe probe;
    progress_start("Asking %s", address);
    probe_server(program, address, core, PROBE_LIGHT, &probe);
    progress_stop();
    if (probe.reached < PROBE_LINK)
        return json_pack("{so sb so}", "address", json_text(address), "up", false, "trouble",
                         json_text(*probe.trouble ? probe.trouble : "a transfer failed"));
    return json_pack("{so sb so sf sf sf}", "address", json_text(address), "up", true, "devices",
                     json_text(probe.devices), "round_trip_s", probe.round_trip_s, "up_bytes_per_s",
                     probe.up_bytes_per_s, "down_bytes_per_s", probe.down_bytes_per_s);
}

static bool is_listed(const json_t *servers, const char *address)
{
    for (size_t i = 0; i < json_array_size(servers); i++) {
        if (strcmp(json_text_at(json_array_get(servers, i), "address"), address) == 0)
            return true;
    }
    return false;
}

static void add_servers_of(json_t *servers, const char *program, const char *core)
{
    struct settings *settings;
    settings_load(program, &settings, NULL);
    const char *given = settings ? settings_get(settings, SETTING_SERVERS) : NULL;
    AUTO_FREE char *list = given ? strdup(given) : NULL;
    for (char *rest = list, *address; (address = strsep(&rest, SETTINGS_SEPARATORS));) {
        if (*address && !is_listed(servers, address))
            json_array_append_new(servers, describe(program, address, core));
    }
    settings_free(settings);
}

json_t *status_servers(const struct settings *settings)
{
    AUTO_FREE char *core = child_find_library("libeoffload-core.so");
    json_t *servers = json_array();
    const char *program;
    for (size_t i = 0; (program = checked_program(settings, i)); i++)
        add_servers_of(servers, program, core ? core : "libeoffload-core.so");
    return servers;
}
