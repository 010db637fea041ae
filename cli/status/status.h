/* The parts of eoffload status. Each returns a JSON list, as docs/setup.md describes it. */
#ifndef CLI_STATUS_STATUS_H
#define CLI_STATUS_STATUS_H

#include "common/settings.h"

#include <jansson.h>

/* Connects to each, which takes a moment. */
json_t *status_servers(const struct settings *settings);

/* Those that this user may look into, and that are connected to a server. */
json_t *status_programs(void);

/* From whichever hwctld is running and admits us. None is started. */
json_t *status_leases(const struct settings *settings);

void status_print_leases(const json_t *leases);

/* A JSON string, which is empty if the process has gone. */
json_t *status_program_name(int pid);

#endif
