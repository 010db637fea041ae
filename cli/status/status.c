#include "cli/status/status.h"

#include "cli/command.h"
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "common/json.h"
#include "common/text.h"

#include <stdarg.h>

#define CLEAR_SCREEN "\033[H\033[2J"

/* Each asking takes a worker and a little of the link from the programs that are being watched. */
#define ROUNDS_BETWEEN_ASKING 30

/* Names come from other processes and machines. */
PRINTF_LIKE(1, 2) static void print_line(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("  %s\n", text_make_printable(line));
}

static void print_server(const json_t *server)
{
    const char *address = json_text_at(server, "address");
    if (json_is_true(json_object_get(server, "up")))
        print_line("%s  up: %s; round trip %.2f ms; %.1f MB/s up, %.1f MB/s down", address,
                   json_text_at(server, "devices"), json_number_at(server, "round_trip_s") * 1e3,
                   json_number_at(server, "up_bytes_per_s") / 1e6,
                   json_number_at(server, "down_bytes_per_s") / 1e6);
    else
        print_line("%s  down: %s", address, json_text_at(server, "trouble"));
}

static void print_program(const json_t *program)
{
    size_t index;
    const json_t *connection;
    json_array_foreach (json_object_get(program, "connections"), index, connection)
        print_line("%s (%.0f)  on %s; sent %.3f MB, received %.3f MB",
                   json_text_at(program, "program"), json_number_at(program, "pid"),
                   json_text_at(connection, "server"),
                   json_number_at(connection, "bytes_sent") / 1e6,
                   json_number_at(connection, "bytes_received") / 1e6);
}

static void print_lease(const json_t *lease)
{
    const char *program = json_text_at(lease, "program");
    double pid = json_number_at(lease, "pid");
    if (json_object_get(lease, "pins"))
        print_line("%s (%.0f)  processes or threads pinned: %.0f", program, pid,
                   json_number_at(lease, "pins"));
    else
        print_line("%s (%.0f)  CPUs %s at %g to %g MHz", program, pid, json_text_at(lease, "cpus"),
                   json_number_at(lease, "min_khz") / 1e3, json_number_at(lease, "max_khz") / 1e3);
}

static void print_part(const char *title, const json_t *list, void (*print)(const json_t *item),
                       const char *if_empty)
{
    puts(title);
    for (size_t i = 0; i < json_array_size(list); i++)
        print(json_array_get(list, i));
    if (json_array_size(list) == 0)
        print_line("%s", if_empty);
}

void status_print_leases(const json_t *leases)
{
    print_part("Leases", leases, print_lease, "none");
}

static int show(const struct settings *settings, json_t *servers, bool json, bool clears)
{
    json_auto_t *programs = status_programs(), *leases = status_leases(settings);
    if (json)
        return command_print_json(stdout, json_pack("{sO sO sO}", "servers", servers, "programs",
                                                    programs, "leases", leases));
    if (clears)
        fputs(CLEAR_SCREEN, stdout);
    print_part("Servers", servers, print_server, "none; run eoffload invite on the host");
    print_part("Programs offloading", programs, print_program, "none");
    status_print_leases(leases);
    return STATUS_DONE;
}

int status_main(int argc, char **argv)
{
    bool json = false, watch = false;
    const struct flag flags[] = {
        {"json", NULL, "print one line of JSON", .is_set = &json},
        {"watch", NULL, "show it afresh every second, until interrupted", .is_set = &watch,
         .letter = 'w'},
        {0},
    };
    const struct options options = {
        .command = "eoffload status",
        .description =
            "Shows the servers and their links, the programs that are offloading now, and\n"
            "the leases on CPU frequencies.",
        .flags = flags,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    struct settings *settings = command_load_settings(GENERAL_PROGRAM);
    if (!settings)
        return STATUS_FAILED;

    json_auto_t *servers = NULL;
    for (unsigned round = 0;; round++) {
        if (round % ROUNDS_BETWEEN_ASKING == 0) {
            json_decref(servers);
            servers = status_servers(settings);
        }
        status = show(settings, servers, json, watch && isatty(STDOUT_FILENO));
        if (!watch || status != STATUS_DONE || fflush(stdout) != 0)
            break;
        sleep(1);
    }
    settings_free(settings);
    return status;
}
