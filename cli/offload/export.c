#include "cli/command.h"
#include "cli/offload/offload.h"
#include "common/file.h"
#include "common/table.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>

enum format {
    FORMAT_CSV,
    FORMAT_ARFF
};

static const char *const format_names[] = {"csv", "arff", NULL};

static const char *label_of(const struct offload_case *item)
{
    return case_should_offload(item) ? "offload" : "local";
}

static void write_csv(FILE *stream, const struct recorded_cases *cases)
{
    fputs("kernel,work_items,transfer_bytes,bandwidth,round_trip_seconds,local_seconds,"
          "remote_seconds,CtoC,n_argset,label\n",
          stream);
    for (size_t i = 0; i < cases->count; i++) {
        const struct offload_case *item = &cases->items[i];
        const struct round *remote = &item->remote->round;
        struct attributes attributes = case_attributes(item);
        table_write_text(stream, item->remote->kernel);
        fprintf(stream, ",%.0f,%.0f,%.0f,%.7g,%.7g,%.7g,%.7g,%.0f,%s\n", remote->work_items,
                remote->up_bytes + remote->down_bytes, remote->server.up_rate,
                remote->server.round_trip, case_seconds(item, false), case_seconds(item, true),
                attributes.ctoc, attributes.n_argset, label_of(item));
    }
}

/* Only the paper's attributes: Weka would learn the label from the two times. */
static void write_arff(FILE *stream, const struct recorded_cases *cases)
{
    fputs("@relation offload\n\n@attribute CtoC numeric\n@attribute n_argset numeric\n"
          "@attribute label {local,offload}\n\n@data\n",
          stream);
    for (size_t i = 0; i < cases->count; i++) {
        struct attributes attributes = case_attributes(&cases->items[i]);
        fprintf(stream, "%.7g,%.0f,%s\n", attributes.ctoc, attributes.n_argset,
                label_of(&cases->items[i]));
    }
}

static int export(const struct recorded_cases *cases, enum format format, const char *output)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *stream = output ? open_memstream(&text, &size) : stdout;
    if (!stream)
        return command_fail("out of memory");
    (format == FORMAT_ARFF ? write_arff : write_csv)(stream, cases);
    if (!output)
        return STATUS_DONE;
    int result = fclose(stream) == 0 ? file_write_atomic(output, text, size, 0666) : -ENOMEM;
    return result < 0 ? command_fail("cannot write \"%s\": %s", output, strerror(-result))
                      : STATUS_DONE;
}

static int format_of(const char *output)
{
    const char *dot = output ? strrchr(output, '.') : NULL;
    return dot ? MAX(text_find_name(format_names, dot + 1), FORMAT_CSV) : FORMAT_CSV;
}

int offload_export_main(int argc, char **argv)
{
    const char *format_name = NULL, *output = NULL;
    const struct flag flags[] = {
        {"format", "csv|arff", "(by the output's ending, else csv)", .text = &format_name},
        {"output", "FILE", "write here, not to standard output", .text = &output, .letter = 'o'},
        {0},
    };
    const struct options options = {
        .command = "eoffload offload export",
        .operands = "RECORDING...",
        .description = "Writes each case with the paper's attributes and the side that was faster.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    int format = format_name ? text_find_name(format_names, format_name) : format_of(output);
    if (format < 0)
        return options_wrong_call(&options, "--format \"%s\" is not csv or arff", format_name);
    for (int i = 0; output && i < argc; i++) {
        if (file_is_same(output, argv[i]))
            return options_wrong_call(&options, "--output \"%s\" would replace the recording",
                                      output);
    }

    struct recorded_cases cases;
    status = recorded_cases_read(argv, &cases);
    if (status == STATUS_DONE)
        status = export(&cases, (enum format)format, output);
    recorded_cases_release(&cases);
    return status;
}
