#include "cli/command.h"
#include "cli/commands.h"
#include "wire/key.h"

#include <string.h>

int keygen_main(int argc, char **argv)
{
    const char *name = NULL;
    const struct flag flags[] = {
        {"name", "NAME", "what rpcd's log calls the key (default: the file's name)", .text = &name},
        {0},
    };
    const struct options options = {
        .command = "eoffload keygen",
        .operands = "FILE",
        .description = "Writes a new key that only you can read. Give it to rpcd with --key-file,\n"
                       "and to clients with EOFFLOAD_KEY_FILE. eoffload invite needs no copying.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = 1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;

    struct error error;
    if (key_create_file(argv[0], name ? name : basename(argv[0]), &error) < 0)
        return command_fail("%s", error.message);
    return STATUS_DONE;
}
