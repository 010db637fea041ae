#include "cli/offload/offload.h"

#include "cli/command.h"
#include "cli/commands.h"

int recorded_cases_read(char *const *paths, struct recorded_cases *cases)
{
    *cases = (struct recorded_cases){0};
    struct error error;
    for (; *paths; paths++) {
        if (recording_read(&cases->recording, *paths, &error) < 0)
            return command_fail("%s", error.message);
    }
    if (cases_gather(&cases->recording, &cases->items, &cases->count, &error) < 0)
        return command_fail("%s", error.message);
    return STATUS_DONE;
}

void recorded_cases_release(struct recorded_cases *cases)
{
    recording_release(&cases->recording);
    free(cases->items);
}

int offload_main(int argc, char **argv)
{
    static const struct command commands[] = {
        {"eval", "compare schedulers with the oracle", offload_eval_main},
        {"export", "write the labelled cases as CSV or ARFF", offload_export_main},
        {0},
    };
    return command_dispatch("eoffload offload",
                            "Works on the decisions that EOFFLOAD_RECORD=FILE records.", commands,
                            argc, argv);
}
