#include "cli/energy/energy.h"

#include "cli/command.h"
#include "cli/commands.h"

int energy_main(int argc, char **argv)
{
    static const struct command commands[] = {
        {"run", "run a command and estimate its joules", energy_run_main},
        {"estimate", "estimate joules from a summary of strace -c", energy_estimate_main},
        {"compare", "tell whether a change costs more energy, and why", energy_compare_main},
        {"train", "fit a model to tables of measured runs", energy_train_main},
        {"predict", "estimate each row of a table", energy_predict_main},
        {"eval", "test a way of training against simple baselines", energy_eval_main},
        {"calibrate", "fit a model to this machine's power sensor", energy_calibrate_main},
        {0},
    };
    return command_dispatch("eoffload energy",
                            "Estimates joules from system calls and CPU time, with no power meter.",
                            commands, argc, argv);
}
