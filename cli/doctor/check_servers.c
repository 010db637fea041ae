#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"
#include "common/progress.h"
#include "common/text.h"
#include "wire/protocol.h"

#include <string.h>

/* By the library's words for what went wrong. */
static const char *remedy_for(const char *trouble, const char *address)
{
    const char *named = strstr(trouble, address),
               *cause = named ? named + strlen(address) : trouble;
    if (strstr(cause, "unknown host"))
        return "correct the host's name, or give its address";
    if (strstr(cause, "full"))
        return "wait for other clients to leave, or raise rpcd's --max-clients";
    if (strstr(cause, "version"))
        return "upgrade the older end";
    if (strstr(cause, "key") || strstr(cause, "insecure"))
        return "pair again, give both ends the same key file, or ask both for plain TCP";
    if (strstr(cause, "protocol"))
        return "give the port on which rpcd listens";
    return "start rpcd there with --listen 0.0.0.0:PORT, and open that port";
}

static void check_server(struct findings *findings, const char *program, const char *address,
                         const char *core, const struct abilities *local)
{
    struct probe probe;
    progress_start("Checking the server %s", address);
    probe_server(program, address, core, PROBE_THOROUGH, &probe);
    if (probe.reached < PROBE_DEVICES)
        findings_add(findings, "server", VERDICT_FAILED, remedy_for(probe.trouble, address), "%s",
                     *probe.trouble ? probe.trouble : address);
    else if (probe.reached < PROBE_LINK)
        findings_add(findings, "server", VERDICT_FAILED,
                     "run clinfo there, and rpcd with --log debug", "%s (%s): %s", address,
                     probe.devices, *probe.trouble ? probe.trouble : "a transfer failed");
    else
        findings_add(findings, "server", VERDICT_OK, NULL,
                     "%s: %s; protocol %d; round trip %.2f ms; %.1f MB/s up, %.1f MB/s down; the "
                     "test kernel is right",
                     address, probe.devices, WIRE_VERSION, probe.round_trip_s * 1e3,
                     probe.up_bytes_per_s / 1e6, probe.down_bytes_per_s / 1e6);
    if (probe.reached >= PROBE_DEVICES && local->work_group_size)
        check_fit(findings, address, local, &probe.abilities);
}

/* `tried` has each server and key that an earlier program shares. */
static void check_servers_of(struct findings *findings, const char *program, const char *core,
                             const struct abilities *local, json_t *tried)
{
    struct settings *settings;
    settings_load(program, &settings, NULL);
    const char *given = settings ? settings_get(settings, SETTING_SERVERS) : NULL;
    AUTO_FREE char *list = given ? strdup(given) : NULL;
    for (char *rest = list, *address; (address = strsep(&rest, SETTINGS_SEPARATORS));) {
        const char *key = settings_get(settings, SETTING_KEY_FILE);
        AUTO_FREE char *pair = text_format("%s %s", address, key ? key : "");
        if (*address && pair && !json_object_get(tried, pair)) {
            json_object_set_new_nocheck(tried, pair, json_true());
            check_server(findings, program, address, core, local);
        }
    }
    settings_free(settings);
}

void check_servers(struct findings *findings, const struct settings *settings, const char *core,
                   const struct abilities *local)
{
    json_auto_t *tried = json_object();
    const char *program;
    for (size_t i = 0; (program = checked_program(settings, i)); i++)
        check_servers_of(findings, program, core, local, tried);
    if (json_object_size(tried) == 0)
        findings_add(findings, "server", VERDICT_NOTE,
                     "set EOFFLOAD_SERVERS to HOST:PORT, or run eoffload invite on the host",
                     "none is set, so nothing is offloaded");
}
