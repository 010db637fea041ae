/* The doctor's checks. Each adds its findings. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include "cli/doctor/findings.h"
#include "cli/doctor/probe.h"
#include "common/settings.h"

#define GENERAL_PROGRAM "eoffload"

/* Whose settings are checked: everybody's, then those of each program with a section, then NULL. */
static inline const char *checked_program(const struct settings *settings, size_t index)
{
    return index == 0 ? GENERAL_PROGRAM : settings_program(settings, index - 1);
}

/* `stub` and `core` are the paths of the offload libraries, or NULL where they are missing. */

/* Returns whether they are good. */
bool check_settings(struct findings *findings, const struct settings *settings, const char *core);

/* Our own libraries, the loader and the local drivers. Returns whether servers can be tried.
 * `local` stays zero where there is no device. */
bool check_local(struct findings *findings, const char *stub, const char *core,
                 struct abilities *local);

void check_servers(struct findings *findings, const struct settings *settings, const char *core,
                   const struct abilities *local);

void check_fit(struct findings *findings, const char *address, const struct abilities *here,
               const struct abilities *there);

/* What the browser library and the energy commands can use: cpufreq, sensors, eBPF and Chromium. */
void check_machine(struct findings *findings, const struct settings *settings);

#endif
