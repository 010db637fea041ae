#include "cli/command.h"
#include "cli/commands.h"
#include "cli/pairing/keys.h"
#include "common/json.h"
#include "common/text.h"
#include "wire/pairing/code.h"
#include "wire/pairing/discovery.h"
#include "wire/pairing/invitation.h"
#include "wire/protocol.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#define LONGEST_WAIT_S 3600
#define NAME_STEM 48

struct host {
    char *key_file;
    const char *server; /* NULL to let the client use the way by which it came */
    struct address rpcd;
    int listener;
    struct address bound;
    struct discovery *discovery;
};

static bool is_anywhere(const struct address *address)
{
    return strcmp(address->host, "0.0.0.0") == 0 || strcmp(address->host, "::") == 0;
}

static int open_listener(struct host *host, const char *listen, struct error *error)
{
    char name[ADDRESS_TEXT_SIZE];
    struct address address;
    int result =
        address_parse_with_port(listen ? listen : "0.0.0.0", PAIRING_PORT, &address, error);
    if (result < 0)
        return result;
    host->listener = address_listen(&address, name, error);
    /* Another invitation is waiting. */
    if (host->listener == -EADDRINUSE && !listen)
        host->listener = address_listen(&(struct address){"0.0.0.0", "0"}, name, error);
    return host->listener < 0 ? host->listener : address_parse(name, &host->bound, error);
}

/* Prints each address at which the client may reach us, or only the first. */
static void print_addresses(const struct address *bound, bool all)
{
    char text[ADDRESS_LONGEST_TEXT];
    size_t count = 0;
    struct ifaddrs *interfaces = NULL;
    if (is_anywhere(bound) && getifaddrs(&interfaces) < 0)
        interfaces = NULL;
    for (const struct ifaddrs *each = interfaces; each && (all || !count); each = each->ifa_next) {
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
            (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING)
            printf("%s%s:%s", count++ ? " or " : "",
                   inet_ntoa(((const struct sockaddr_in *)(const void *)each->ifa_addr)->sin_addr),
                   bound->port);
    }
    freeifaddrs(interfaces);
    if (count == 0 && is_anywhere(bound))
        printf("127.0.0.1:%s", bound->port);
    else if (count == 0)
        fputs(address_text(bound, text), stdout);
}

static void announce(struct host *host, const char *code, const struct key *key, double seconds)
{
    struct error trouble = {""};
    uint64_t port = 0;
    text_parse_unsigned(host->bound.port, &port);
    if (!address_is_loopback(&host->bound))
        host->discovery = discovery_open(&trouble);
    bool findable =
        host->discovery && discovery_announce(host->discovery, key, (uint16_t)port, &trouble) == 0;

    printf("On the client, run:  eoffload pair %s%s", code, findable ? "" : " --host ");
    if (findable)
        printf("\nIf it does not find this machine, add --host ");
    print_addresses(&host->bound, findable);
    if (trouble.message[0])
        printf("\n%s, so the client will know this machine only by that address.", trouble.message);
    printf("\nThe code works once, within %g %s. Waiting...\n",
           seconds < 120 ? seconds : seconds / 60, seconds < 120 ? "seconds" : "minutes");
    fflush(stdout);
}

/* The client's word is only a suggestion: a name must be fit to type after "eoffload revoke". */
static int choose_name(const char *key_file, const char *wish, struct key *key, struct error *error)
{
    AUTO_CLEAR_RING struct key_ring ring = {0};
    int result = key_ring_add_file(&ring, key_file, error);
    size_t length =
        strspn(wish, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    char stem[NAME_STEM];
    snprintf(stem, sizeof stem, "%.*s", length && wish[0] != '-' ? (int)length : NAME_STEM,
             length && wish[0] != '-' ? wish : "client");
    snprintf(key->name, sizeof key->name, "%s", stem);
    for (unsigned number = 2; key_ring_find_named(&ring, key->name); number++)
        snprintf(key->name, sizeof key->name, "%s-%u", stem, number);
    return result;
}

static json_t *make_offer(struct host *host)
{
    return json_pack("{ss? ss ss?}", "server", host->server, "port", host->rpcd.port,
                     "multicast_name",
                     host->discovery ? discovery_host_name(host->discovery) : NULL);
}

static int admit(struct host *host, struct meeting *meeting, struct error *error)
{
    json_auto_t *request = NULL, *receipt = NULL;
    struct key *key = &meeting->key;
    int result = meeting_receive(meeting, &request, error);
    if (result < 0)
        return result;
    result = choose_name(host->key_file, json_text_at(request, "name"), key, error);
    if (result == 0)
        result = key_file_change(host->key_file, NULL, key, error);
    if (result < 0) {
        meeting_decline(meeting, error);
        return result;
    }
    result = meeting_send(meeting, make_offer(host), error);
    bool offered = result == 0;
    if (offered)
        result = meeting_receive(meeting, &receipt, error);
    if (!offered || result == -ECANCELED)
        key_file_change(host->key_file, key->id, NULL, NULL);
    else if (result < 0)
        command_fail("the client may not have stored its key, which is listed as %s", key->name);
    return result;
}

static void advise(const struct host *host, bool usual_file)
{
    printf("A running rpcd takes it up. To start one:  rpcd --listen 0.0.0.0:%s%s%s\n",
           host->rpcd.port, usual_file ? "" : " --key-file ", usual_file ? "" : host->key_file);
}

static int invite(struct host *host, double seconds, struct error *error)
{
    char code[CODE_TEXT_SIZE];
    AUTO_WIPE_KEY struct key key = {0};
    int result = code_create(code, error);
    if (result == 0)
        result = code_to_key(code, &key, error);
    if (result == 0)
        announce(host, code, &key, seconds);
    explicit_bzero(code, sizeof code);

    struct meeting meeting = {0};
    if (result == 0)
        result = invitation_await(host->listener, &key, seconds, &meeting, error);
    shutdown(host->listener, SHUT_RDWR);
    if (result == 0)
        result = admit(host, &meeting, error);
    if (result == 0)
        printf("Paired with %s at %s; its key is in %s\n", meeting.key.name, meeting.peer.host,
               host->key_file);
    meeting_end(&meeting);
    return result;
}

static int read_server(struct host *host, const char *server, struct error *error)
{
    int result = address_parse(server ? server : "0.0.0.0", &host->rpcd, error);
    if (result < 0)
        return result;
    if (strcmp(host->rpcd.port, "0") == 0)
        return error_set(error, -EINVAL, "--server is \"%s\"; expected rpcd's port", server);
    host->server = server && server[0] != ':' && !is_anywhere(&host->rpcd) ? server : NULL;
    return 0;
}

int invite_main(int argc, char **argv)
{
    const char *key_file = NULL, *listen = NULL, *server = NULL;
    double seconds = 600;
    const struct flag flags[] = {
        KEY_FILE_FLAG(&key_file),
        {"listen", "HOST:PORT", "where to wait for the client (0.0.0.0:" PAIRING_PORT ")",
         .text = &listen},
        {"server", "HOST:PORT", "rpcd as the client should reach it, or just :PORT (:7457)",
         .text = &server},
        {"expires", "S", "how long the code lasts (600)", .number = &seconds},
        {0},
    };
    const struct options options = {
        .command = "eoffload invite",
        .description =
            "On the host: shows a code, waits for the one client that types it, and adds a\n"
            "key for that client to rpcd's key file. A running rpcd takes it up.",
        .flags = flags,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct host host = {.listener = -1};
    struct error error;
    if (seconds < 0.1 || seconds > LONGEST_WAIT_S)
        return options_wrong_call(&options, "--expires is %g; expected 0.1 to %d seconds", seconds,
                                  LONGEST_WAIT_S);
    if (read_server(&host, server, &error) < 0)
        return options_wrong_call(&options, "%s", error.message);
    if (!(host.key_file = keys_path(key_file)))
        return STATUS_FAILED;

    /* A change of nothing shows now whether the key can be stored, and lets rpcd start. */
    if (open_listener(&host, listen, &error) < 0 ||
        key_file_change(host.key_file, NULL, NULL, &error) < 0 ||
        invite(&host, seconds, &error) < 0) {
        status = command_fail("%s", error.message);
    } else {
        advise(&host, !key_file);
        status = STATUS_DONE;
    }
    discovery_close(host.discovery);
    cleanup_close(&host.listener);
    free(host.key_file);
    return status;
}
