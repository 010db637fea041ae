/* The processes of a running Chromium. */
#ifndef PRELOAD_BROWSER_PROCESSES_H
#define PRELOAD_BROWSER_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

struct chromium_processes {
    struct chromium_process {
        pid_t pid;
        bool is_renderer;
    } items[512];
    size_t count;
};

/* Lists `browser` and its helpers. Programs that it has started for the user are left out, and so
 * are the zygotes, whose children would inherit whatever is done to them. */
void chromium_processes_find(pid_t browser, struct chromium_processes *processes);

#endif
