#include "cli/command.h"
#include "cli/hwctl/hwctl.h"
#include "cli/status/status.h"
#include "hwctl/cpus.h"
#include "hwctl/sysfs.h"

#include <string.h>

static json_t *number_list(const uint32_t *numbers, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(list, json_integer(numbers[i])) < 0)
            json_decref(TAKE(list));
    }
    return list;
}

static int print_json(const struct board *board, UNUSED void *context)
{
    json_t *clusters = json_array();
    const struct hwctl_cluster *cluster;
    for (size_t i = 0; (cluster = hwctl_cluster(board->hwctl, i)); i++) {
        int method = hwctl_method(board->hwctl, i);
        uint32_t least, most;
        hwctl_limits(board->hwctl, i, &least, &most);
        json_t *item = json_pack(
            "{s:s, s:o, s:I, s:I, s:o, s:I, s:I, s:s?, s:I, s:I}", "name", cluster->name, "cpus",
            number_list(cluster->cpus, cluster->cpu_count), "min_khz", (json_int_t)cluster->min_khz,
            "max_khz", (json_int_t)cluster->max_khz, "steps_khz",
            number_list(cluster->steps_khz, cluster->step_count), "capacity",
            (json_int_t)cluster->capacity, "frequency_domains", (json_int_t)cluster->domain_count,
            "method", method < 0 ? NULL : board_method_name((enum hwctl_method)method),
            "limit_min_khz", (json_int_t)least, "limit_max_khz", (json_int_t)most);
        if (json_array_append_new(clusters, item) < 0)
            json_decref(TAKE(clusters));
    }
    return command_print_json(stdout, json_pack("{s:o, s:o}", "clusters", clusters, "leases",
                                                status_leases(board->settings)));
}

static const char *format_cpus(const struct hwctl_cluster *cluster, struct cpus_text *text)
{
    cpu_set_t cpus = board_cluster_cpus(cluster);
    return cpus_format(&cpus, text);
}

static void print_rows(struct hwctl *hwctl)
{
    const struct hwctl_cluster *cluster;
    struct cpus_text cpus;
    size_t width = strlen("CPUs");
    for (size_t i = 0; (cluster = hwctl_cluster(hwctl, i)); i++)
        width = MAX(width, strlen(format_cpus(cluster, &cpus)));
    printf("cluster  %-*s  capacity   min MHz   max MHz  steps  domains  method\n", (int)width,
           "CPUs");
    for (size_t i = 0; (cluster = hwctl_cluster(hwctl, i)); i++) {
        printf("%-7s  %-*s  %8u", cluster->name, (int)width, format_cpus(cluster, &cpus),
               cluster->capacity);
        if (cluster->domain_count > 0)
            printf("  %8.7g  %8.7g  %5zu  %7zu", cluster->min_khz / 1e3, cluster->max_khz / 1e3,
                   cluster->step_count, cluster->domain_count);
        else
            printf("  %8s  %8s  %5s  %7s", "-", "-", "-", "-");
        int method = hwctl_method(hwctl, i);
        printf("  %s\n", method < 0 ? "none" : board_method_name((enum hwctl_method)method));
    }
}

static void print_note(struct hwctl *hwctl, size_t index)
{
    const struct hwctl_cluster *cluster = hwctl_cluster(hwctl, index);
    if (cluster->step_count > 0) {
        printf("%s steps, MHz:", cluster->name);
        for (size_t i = 0; i < cluster->step_count; i++)
            printf(" %.7g", cluster->steps_khz[i] / 1e3);
        uint32_t least, most;
        hwctl_limits(hwctl, index, &least, &most);
        printf("\n%s limits now: %.7g to %.7g MHz\n", cluster->name, least / 1e3, most / 1e3);
    }
    int method = hwctl_method(hwctl, index);
    if (method < 0)
        printf("%s: nothing can be set: %s\n", cluster->name, hwctl_message(hwctl));
    else if (method == HWCTL_UCLAMP)
        printf("%s: pinning works, and frequencies are hinted through uclamp: %s\n", cluster->name,
               hwctl_message(hwctl));
    else if (method == HWCTL_PINNING_ONLY)
        printf("%s: pinning works, but frequencies cannot be set: %s\n", cluster->name,
               hwctl_message(hwctl));
}

static void print_offline(const char *sysfs)
{
    cpu_set_t present, online;
    sysfs_read_cpus(sysfs, SYSFS_CPU_FOLDER "/present", &present);
    sysfs_read_cpus(sysfs, SYSFS_CPU_FOLDER "/online", &online);
    cpus_for_each (cpu, &online)
        CPU_CLR(cpu, &present);
    struct cpus_text cpus;
    if (CPU_COUNT(&present) > 0)
        printf("offline CPUs: %s\n", cpus_format(&present, &cpus));
}

static int print_table(const struct board *board, UNUSED void *context)
{
    print_rows(board->hwctl);
    putchar('\n');
    for (size_t i = 0; i < hwctl_cluster_count(board->hwctl); i++)
        print_note(board->hwctl, i);
    print_offline(board->sysfs);
    putchar('\n');
    json_auto_t *leases = status_leases(board->settings);
    status_print_leases(leases);
    return STATUS_DONE;
}

int hwctl_show_main(int argc, char **argv)
{
    bool json = false;
    const struct options options = {
        .command = "eoffload hwctl show",
        .description = "Lists the CPU clusters, slowest first, their present limits, how a "
                       "frequency would be held,\nand the leases with their holders.",
        .flags = (const struct flag[]){{"json", NULL, "print JSON", .is_set = &json}, {0}},
    };
    int status = options_parse(&options, &argc, argv);
    return status == OPTIONS_GO_ON ? board_use(json ? print_json : print_table, NULL) : status;
}
