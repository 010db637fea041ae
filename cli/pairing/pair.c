#include "cli/command.h"
#include "cli/commands.h"
#include "cli/pairing/user_config.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/progress.h"
#include "common/text.h"
#include "wire/pairing/code.h"
#include "wire/pairing/discovery.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/utsname.h>

static int call_host(const char *typed, const struct address *host, const struct key *code,
                     struct meeting *meeting, struct error *error)
{
    struct error cause;
    int result = meeting_call(meeting, host, code, &cause);
    if (result == -EACCES)
        return error_set(error, result,
                         "%s does not accept this code; check what you typed, and "
                         "that the port is the one that eoffload invite shows",
                         typed);
    if (result == -ECONNREFUSED)
        return error_set(error, result,
                         "no invitation is waiting at %s: a code works once, and "
                         "expires; run eoffload invite there",
                         typed);
    return result < 0 ? error_set(error, result, "%.100s: %.400s", typed, cause.message) : 0;
}

static int find_host(const struct key *code, struct meeting *meeting, struct error *error)
{
    struct error cause;
    struct discovery *discovery = discovery_open(&cause);
    if (!discovery)
        return error_set(error, -ENOTSUP,
                         "%.200s; install avahi-daemon, or add the --host that "
                         "eoffload invite shows",
                         cause.message);
    progress_start("Looking for the invitation");
    int result = discovery_call(discovery, code, meeting, error);
    progress_stop();
    discovery_close(discovery);
    return result;
}

/* With a NULL `expected`, to any address. */
static bool leads_to(const struct address *name, const char *expected)
{
    struct addrinfo *places;
    if (address_resolve(name, &places) != 0)
        return false;
    bool found = !expected;
    for (const struct addrinfo *place = places; place && !found; place = place->ai_next) {
        char host[NI_MAXHOST];
        found = getnameinfo(place->ai_addr, place->ai_addrlen, host, sizeof host, NULL, 0,
                            NI_NUMERICHOST) == 0 &&
                strcmp(host, expected) == 0;
    }
    freeaddrinfo(places);
    return found;
}

/* A name outlasts a change of address. `typed` is NULL where the host was found by DNS-SD. */
static int choose_server(const json_t *offer, const struct address *typed,
                         const struct address *peer, struct address *server, struct error *error)
{
    const char *given = json_text_at(offer, "server"), *port = json_text_at(offer, "port");
    struct address named;
    if (given[0])
        return address_parse(given, server, error);
    *server = typed ? *typed : *peer;
    if (strcmp(server->host, peer->host) == 0 &&
        address_parse(json_text_at(offer, "multicast_name"), &named, NULL) == 0 &&
        leads_to(&named, typed ? peer->host : NULL))
        *server = named;
    snprintf(server->port, sizeof server->port, "%s", port);
    return 0;
}

/* It goes into the settings, where a host's words must not become another setting. */
static bool is_plain(const char *server)
{
    return !server[strspn(server, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                  "._-:[]%")] &&
           address_parse(server, &(struct address){0}, NULL) == 0;
}

static int pair(struct meeting *meeting, const struct address *typed, const char *name,
                char server[ADDRESS_LONGEST_TEXT], struct error *error)
{
    json_auto_t *offer = NULL;
    struct address address;
    int result = meeting_send(meeting, json_pack("{so}", "name", json_text(name)), error);
    if (result == 0)
        result = meeting_receive(meeting, &offer, error);
    if (result < 0)
        return result;
    result = choose_server(offer, typed, &meeting->peer, &address, error);
    if (result == 0 && !is_plain(address_text(&address, server)))
        result =
            error_set(error, -EINVAL, "the host's address \"%.300s\" is not HOST:PORT", server);
    if (result == 0)
        result = user_config_add_server(server, &meeting->key, error);
    if (result < 0)
        meeting_decline(meeting, error);
    else
        meeting_send(meeting, json_object(), NULL);
    return result;
}

static void warn_of_overrides(void)
{
    struct settings *settings;
    bool insecure = false;
    settings_load("", &settings, NULL);
    if (!settings)
        return;
    if (settings_is_variable(settings, SETTING_SERVERS))
        log_warn("EOFFLOAD_SERVERS is set, and comes before the settings; unset it");
    if (settings_is_variable(settings, SETTING_KEY_FILE))
        log_warn("EOFFLOAD_KEY_FILE is set, and comes before the new key; unset it");
    if (settings_get_bool(settings, SETTING_INSECURE, &insecure, NULL) == 0 && insecure)
        log_warn("the setting \"insecure\" is on, so no key is used; turn it off for this server");
    settings_free(settings);
}

/* The groups may have been typed with spaces between them. */
static int read_code(char **words, struct key *code, struct error *error)
{
    char typed[256] = "";
    for (size_t used = 0; *words; words++) {
        used += (size_t)snprintf(typed + used, sizeof typed - used, "%s", *words);
        used = MIN(used, sizeof typed - 1);
        explicit_bzero(*words, strlen(*words)); /* which other users can see */
    }
    int result = code_to_key(typed, code, error);
    explicit_bzero(typed, sizeof typed);
    return result;
}

int pair_main(int argc, char **argv)
{
    struct utsname machine = {0};
    uname(&machine);
    const char *host_text = NULL, *name = machine.nodename;
    const struct flag flags[] = {
        {"host", "HOST:PORT", "where the invitation waits, if Avahi cannot find it",
         .text = &host_text},
        {"name", "NAME", "what the host calls this client (this machine's name)", .text = &name},
        {0},
    };
    const struct options options = {
        .command = "eoffload pair",
        .operands = "CODE",
        .description =
            "On the client: finds the host that shows this code, and stores the server and\n"
            "a key of our own in your settings. rpcd need not be running yet.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct error error;
    struct address host;
    AUTO_WIPE_KEY struct key code = {0};
    if ((host_text && address_parse_with_port(host_text, PAIRING_PORT, &host, &error) < 0) ||
        read_code(argv, &code, &error) < 0)
        return options_wrong_call(&options, "%s", error.message);

    struct meeting meeting = {0};
    char server[ADDRESS_LONGEST_TEXT];
    int result = user_config_check(&error);
    if (result == 0)
        result = host_text ? call_host(host_text, &host, &code, &meeting, &error)
                           : find_host(&code, &meeting, &error);
    if (result == 0)
        result = pair(&meeting, host_text ? &host : NULL, name, server, &error);
    meeting_end(&meeting);
    if (result < 0)
        return command_fail("%s", error.message);
    AUTO_FREE char *path = file_user_path(USER_CONFIG, SETTINGS_FILE);
    printf("Paired with %s, which is now in %s\nCheck it with:  eoffload doctor\n", server,
           path ? path : "your settings");
    warn_of_overrides();
    return STATUS_DONE;
}
