#include "cli/command.h"
#include "cli/energy/energy.h"
#include "cli/energy/report.h"
#include "cli/energy/tables.h"
#include "common/file.h"
#include "common/progress.h"
#include "predictor/energy/model_file.h"

#include <string.h>

static int train(const struct training_input *input, struct energy_model *model, const char *path,
                 bool json)
{
    struct error error;
    progress_start("Training on %zu rows", input->all.count);
    if (energy_train_model(&input->all, &input->recipe, model) < 0)
        return command_fail("out of memory");
    progress_stop();
    if (energy_model_save(model, path, &error) < 0)
        return command_fail("%s", error.message);
    if (json)
        return command_print_json(stdout, report_model_json(model));
    report_model_text(model, path);
    return STATUS_DONE;
}

int energy_train_main(int argc, char **argv)
{
    struct recipe_flags recipe = recipe_flags_unset();
    const char *output = NULL, *device = "the device of its training data", *credit = "";
    bool json = false;
    const struct flag flags[] = {
        {"output", "MODEL", "the file to write (required)", .text = &output, .letter = 'o'},
        {"device", "TEXT", "what was measured; every estimate names it", .text = &device},
        {"credit", "TEXT", "whose measurements these are", .text = &credit},
        RECIPE_FLAGS(recipe),
        {"json", NULL, "print the summary as one line of JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = "eoffload energy train",
        .operands = "FILE... -o MODEL",
        .description = "Fits a model to tables of measured runs. They need the columns joules and\n"
                       "duration_s, and one for each system call. Optional are app, cpu_seconds,\n"
                       "minor_faults, major_faults, context_switches and idle_watts.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    if (!output)
        return options_wrong_call(&options, "say where the model goes with -o MODEL");
    for (int i = 0; i < argc; i++) {
        if (file_is_same(argv[i], output))
            return options_wrong_call(&options, "-o would overwrite the table %s", argv[i]);
    }
    struct energy_model model = {0};
    if (strlen(device) >= sizeof model.device || strlen(credit) >= sizeof model.credit)
        return options_wrong_call(&options, "--device takes at most %zu bytes, and --credit %zu",
                                  sizeof model.device - 1, sizeof model.credit - 1);
    snprintf(model.device, sizeof model.device, "%s", device);
    snprintf(model.credit, sizeof model.credit, "%s", credit);

    struct training_input input;
    status = training_input_load(&input, &options, &recipe, argv);
    if (status == OPTIONS_GO_ON)
        status = train(&input, &model, output, json);
    training_input_clear(&input);
    return status;
}
