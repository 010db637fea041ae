#include "cli/command.h"
#include "cli/hwctl/hwctl.h"

static int restore(const struct board *board, void *context)
{
    const bool *json = context;
    int count = hwctl_restore(board->hwctl);
    if (count < 0)
        return command_fail("%s", hwctl_message(board->hwctl));
    if (*json)
        return command_print_json(stdout, json_pack("{s:i}", "restored", count));
    if (count == 0)
        puts("There was nothing to restore.");
    else
        printf("Restored %d setting%s.\n", count, count == 1 ? "" : "s");
    return STATUS_DONE;
}

int hwctl_restore_main(int argc, char **argv)
{
    bool json = false;
    const struct options options = {
        .command = "eoffload hwctl restore",
        .description = "Ends your frequency and pinning leases (everybody's, as root), and undoes\n"
                       "what a killed hwctld has left. The programs themselves keep running.",
        .flags = (const struct flag[]){{"json", NULL, "print JSON", .is_set = &json}, {0}},
    };
    int status = options_parse(&options, &argc, argv);
    return status == OPTIONS_GO_ON ? board_use(restore, &json) : status;
}
