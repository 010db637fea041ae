#include "preload/browser/processes.h"

#include "common/file.h"
#include "common/macros.h"

#include <dirent.h>
#include <string.h>

static void visit_children(pid_t process, long thread, struct chromium_processes *processes);

static void add(struct chromium_processes *processes, pid_t pid, bool is_renderer)
{
    if (processes->count < ARRAY_SIZE(processes->items))
        processes->items[processes->count++] = (struct chromium_process){pid, is_renderer};
}

/* Chromium rewrites its command line, so NULs or spaces may lie between the words. */
static void visit(pid_t pid, struct chromium_processes *processes)
{
    static const char flag[] = "--type=";
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    AUTO_FREE char *line = NULL;
    size_t size;
    const char *found =
        file_read(path, MIB, &line, &size) < 0 ? NULL : memmem(line, size, flag, strlen(flag));
    if (!found)
        return;
    const char *type = found + strlen(flag);
    if (strncmp(type, "zygote", strlen("zygote")) == 0)
        visit_children(pid, pid, processes);
    else
        add(processes, pid, strncmp(type, "renderer", strlen("renderer")) == 0);
}

static void visit_children(pid_t process, long thread, struct chromium_processes *processes)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%ld/children", process, thread);
    AUTO_FREE char *list = NULL;
    if (file_read(path, MIB, &list, NULL) < 0)
        return;
    char *rest = list;
    for (long child; (child = strtol(rest, &rest, 10)) > 0;)
        visit((pid_t)child, processes);
}

void chromium_processes_find(pid_t browser, struct chromium_processes *processes)
{
    processes->count = 0;
    add(processes, browser, false);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", browser);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        long thread = strtol(entry->d_name, NULL, 10);
        if (thread > 0)
            visit_children(browser, thread, processes);
    }
    closedir(threads);
}
