/* Running a command under the counters and, where there is one, a power sensor. */
#ifndef CLI_ENERGY_MEASURE_H
#define CLI_ENERGY_MEASURE_H

#include "common/options.h"
#include "hwctl/sense/counter.h"
#include "hwctl/sense/power.h"
#include "predictor/energy/tally.h"

#define MEASURE_MOST_REPEATS 10000

struct measure_plan {
    const char *method_flag;
    enum counter_method method;
    bool waits_for_all;
    bool is_silenced;          /* standard input and output are /dev/null */
    struct power_meter *meter; /* may be NULL */
};

/* clang-format off */
#define MEASURE_FLAGS(plan)                                                                        \
    {"counter", "NAME", "ebpf, ptrace or auto (default: eBPF where it is permitted)",              \
     .text = &(plan).method_flag},                                                                 \
    {"wait-all", NULL, "also wait for what the command leaves in the background",                  \
     .is_set = &(plan).waits_for_all}
/* clang-format on */

struct measurement {
    struct energy_sample sample;
    struct energy_tally tally;
    enum counter_method method;
    int exit_status;
    double elapsed_seconds;
    double measured_joules;  /* NAN without a reading */
    double measured_seconds; /* that the reading covers */
    int sensor_result;       /* with the next, why a meter gave none */
    struct error sensor_error;
};

/* Sets plan->method from its flag. Returns OPTIONS_GO_ON, or an exit status after saying why not.
 */
int measure_parse_method(struct measure_plan *plan, const struct options *options);

/* Opens this machine's sensor; see power_meter_open. */
int measure_open_meter(struct power_meter **meter, struct error *error);

/* Returns OPTIONS_GO_ON if the command ran, however it ended, and the caller must then clear the
 * tally. Otherwise returns an exit status after saying why not. */
int measure_command(const struct measure_plan *plan, char *const *argv,
                    struct measurement *measurement);

#endif
