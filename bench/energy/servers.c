/*
 * Makes the tables in predictor/energy/machine/, and tests the law of servers on processors that it
 * has not seen. Each machine goes through the product's own recognition.
 *
 *     servers catalogue processors.csv     prints processors.txt
 *     servers fit servers.csv              prints servers.inc
 *     servers test servers.csv             prints the errors as JSON
 */
#include "common/table.h"
#include "common/text.h"
#include "predictor/energy/machine/power_curve.h"
#include "predictor/energy/machine/processors.h"
#include "predictor/energy/regression.h"
#include "predictor/energy/statistics.h"

#include <math.h>
#include <string.h>

#define TENTHS 10
#define MOST_MACHINES 4096

struct machine {
    struct platform platform;
    struct processor_key design; /* the key less its last letters, so that 8280L is 8280 too */
    double watts[TENTHS + 1], tdp;
    struct server_law laws[POWER_CURVE_POINTS]; /* fitted without its design */
};

static struct machine machines[MOST_MACHINES];
static size_t machine_count;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "servers: %s\n", message);
    exit(EXIT_FAILURE);
}

static struct table *read_table(const char *path, const char *heading)
{
    struct table *table;
    struct error error;
    if (table_read(path, (const char *const[]){heading, NULL}, &table, &error) < 0)
        fail(error.message);
    return table;
}

static double number_at(const struct table *table, size_t row, const char *name)
{
    struct error error;
    double value;
    int column = table_require_column(table, name, &error);
    if (column < 0 || table_number(table, row, column, &value, &error) < 0)
        fail(error.message);
    return value;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void print_catalogue(const char *path)
{
    struct table *table = read_table(path, "TDP");
    AUTO_FREE char **lines = calloc(table_row_count(table), sizeof *lines);
    size_t count = 0;
    for (size_t row = 0; lines && row < table_row_count(table); row++) {
        const char *name = table_text(table, row, table_find_column(table, "Name"));
        struct processor_key key = processor_key(name);
        double watts;
        if (table_number(table, row, table_find_column(table, "TDP"), &watts, NULL) < 0)
            continue;
        /* A bare number or a bare brand could be anything. */
        if (strchr(name, ' ') && strpbrk(key.text, "0123456789") && watts > 0)
            lines[count++] = text_format("%s %g", key.text, watts);
    }
    if (count == 0)
        fail("no processor was read");
    qsort(lines, count, sizeof *lines, compare_lines);
    puts("# Made by `make energy-models`; see NOTICES.txt.");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strncmp(lines[i], lines[i - 1], strcspn(lines[i], " ") + 1) != 0)
            puts(lines[i]);
    }
    while (count > 0)
        free(lines[--count]);
    table_free(table);
}

static void read_machines(const char *path)
{
    struct table *table = read_table(path, "HW_CPUName");
    machine_count = MIN(table_row_count(table), MOST_MACHINES);
    for (size_t row = 0; row < machine_count; row++) {
        struct machine *machine = &machines[row];
        machine->platform = (struct platform){
            .chips = (unsigned)number_at(table, row, "CPUChips"),
            .cores = (unsigned)number_at(table, row, "CPUCores"),
            .cpus = (unsigned)number_at(table, row, "CPUThreads"),
            .memory_gib = number_at(table, row, "HW_MemAmountGB"),
        };
        snprintf(machine->platform.processor, sizeof machine->platform.processor, "%s",
                 table_text(table, row, table_find_column(table, "HW_CPUName")));
        machine->design = processor_key(machine->platform.processor);
        char *first_digit = strpbrk(machine->design.text, "0123456789");
        for (char *end = strchr(machine->design.text, '\0'); first_digit && end[-1] > '9';)
            *--end = '\0';
        if (*table_text(table, row, table_find_column(table, "TDP")))
            machine->tdp = number_at(table, row, "TDP");
        machine->watts[0] = number_at(table, row, "ActiveIdle");
        for (int tenth = 1; tenth <= TENTHS; tenth++) {
            char name[32];
            snprintf(name, sizeof name, "%d0_AvgPower", tenth);
            machine->watts[tenth] = number_at(table, row, name);
        }
    }
    table_free(table);
}

/* `unseen` may be NULL. */
static bool is_of(const struct machine *machine, const struct machine *unseen)
{
    return unseen && strcmp(machine->design.text, unseen->design.text) == 0;
}

static double measured_logarithm(const struct machine *machine, int point)
{
    return log(machine->watts[lround(TENTHS * power_curve_loads[point])]);
}

/* The least absolute error of the logarithm, as a few machines draw thrice what their like do. */
static void fit_weights(const struct machine *unseen, struct server_law *laws)
{
    static double matrix[MOST_MACHINES * SERVER_TRAITS], targets[MOST_MACHINES],
        weights[MOST_MACHINES];
    for (int point = 0; point < POWER_CURVE_POINTS; point++) {
        struct regression problem = {
            .columns = SERVER_TRAITS, .matrix = matrix, .targets = targets, .weights = weights};
        for (size_t i = 0; i < machine_count; i++) {
            if (is_of(&machines[i], unseen))
                continue;
            server_traits(&machines[i].platform, &matrix[problem.rows * SERVER_TRAITS]);
            weights[problem.rows] = 1.0 / (double)machine_count;
            targets[problem.rows++] = measured_logarithm(&machines[i], point);
        }
        if (regression_support_vector(&problem, 0, laws[point].weights) < 0)
            fail("out of memory");
    }
}

/* From how far off the other designs were when each was left out. */
static void fit_ranges(const struct machine *unseen, struct server_law *laws)
{
    static struct weighted_value errors[MOST_MACHINES];
    for (int point = 0; point < POWER_CURVE_POINTS; point++) {
        size_t count = 0;
        for (size_t i = 0; i < machine_count; i++) {
            if (is_of(&machines[i], unseen))
                continue;
            double traits[SERVER_TRAITS], error = measured_logarithm(&machines[i], point);
            server_traits(&machines[i].platform, traits);
            for (int trait = 0; trait < SERVER_TRAITS; trait++)
                error -= machines[i].laws[point].weights[trait] * traits[trait];
            errors[count++] = (struct weighted_value){error, 1};
        }
        laws[point].low = statistics_quantile(errors, count, 0.05);
        laws[point].high = statistics_quantile(errors, count, 0.95);
    }
}

/* Returns how many designs there are. */
static size_t leave_each_design_out(void)
{
    size_t designs = 0;
    for (size_t i = 0; i < machine_count; i++) {
        size_t first = 0;
        while (!is_of(&machines[first], &machines[i]))
            first++;
        designs += first == i;
        if (first == i)
            fit_weights(&machines[i], machines[i].laws);
        else
            memcpy(machines[i].laws, machines[first].laws, sizeof machines[i].laws);
    }
    return designs;
}

static void print_laws(void)
{
    struct server_law laws[POWER_CURVE_POINTS];
    leave_each_design_out();
    fit_weights(NULL, laws);
    fit_ranges(NULL, laws);
    puts("/* Made by `make energy-models`; see NOTICES.txt. */");
    for (int point = 0; point < POWER_CURVE_POINTS; point++) {
        for (int trait = 0; trait < SERVER_TRAITS; trait++)
            printf("%s%.4f", trait ? ", " : "{{", laws[point].weights[trait]);
        printf("}, %.4f, %.4f},\n", laws[point].low, laws[point].high);
    }
}

static void print_errors(void)
{
    size_t designs = leave_each_design_out(), known = 0, rated = 0;
    double errors[TENTHS + 1] = {0}, held[TENTHS + 1] = {0}, tdp_error = 0;
    for (size_t i = 0; i < machine_count; i++) {
        struct machine *machine = &machines[i];
        fit_ranges(machine, machine->laws);
        struct power_curve curve = power_curve_by_law(&machine->platform, machine->laws);
        struct processor_key key = processor_key(machine->platform.processor);
        known += processor_tdp(&key) > 0;
        rated += machine->tdp > 0;
        for (int tenth = 0; tenth <= TENTHS; tenth++) {
            double load = (double)tenth / TENTHS, watts = machine->watts[tenth];
            struct power_range range = power_curve_at(&curve, load);
            errors[tenth] += fabs(range.watts / watts - 1) / (double)machine_count;
            held[tenth] += (watts >= range.low && watts <= range.high) / (double)machine_count;
            if (tenth > 0 && machine->tdp > 0)
                tdp_error += fabs(machine->tdp * machine->platform.chips * load / watts - 1);
        }
    }
    printf("{\"machines\": %zu, \"designs\": %zu, \"in_catalogue\": %zu, \"tdp_error\": %f, "
           "\"tenths\": [",
           machine_count, designs, known, tdp_error / TENTHS / (double)rated);
    for (int tenth = 0; tenth <= TENTHS; tenth++)
        printf("%s{\"error\": %f, \"held\": %f}", tenth ? ", " : "", errors[tenth], held[tenth]);
    puts("]}");
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "catalogue") == 0) {
        print_catalogue(argv[2]);
    } else if (argc == 3 && strcmp(argv[1], "fit") == 0) {
        read_machines(argv[2]);
        print_laws();
    } else if (argc == 3 && strcmp(argv[1], "test") == 0) {
        read_machines(argv[2]);
        print_errors();
    } else {
        fail("give catalogue, fit or test, and a table");
    }
    return EXIT_SUCCESS;
}
