/* The doctor's checks. Each adds its findings. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include "cli/doctor/findings.h"
#include "common/settings.h"

/* The libraries, the loader, the local drivers and the servers. */
void check_offload(struct findings *findings, const struct settings *settings,
                   bool settings_are_good);

/* What the browser library and the energy commands can use: cpufreq, sensors, eBPF and Chromium. */
void check_machine(struct findings *findings, const struct settings *settings);

#endif
