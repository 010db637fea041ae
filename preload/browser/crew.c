#include "preload/browser/crew.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/text.h"
#include "hwctl/sysfs.h"

#include <dirent.h>
#include <string.h>

/* Whoever uses less than this, and one part in so many of a gesture's time, is not worth moving. */
#define WORK_NS (2 * NS_PER_MS)
#define WORK_SHARE 200

/* A main thread that keeps up sleeps between frames. One that loads a page or runs a long script
 * sleeps only for the odd lock. */
#define MOST_SLEEPS 3

struct survey {
    struct crew *crew;
    bool seen[CREW_MOST];
    bool new_renderer;
};

/* The clocks are those of clock_getcpuclockid(3) and pthread_getcpuclockid(3). */
static void read_cpu_time(struct member *member)
{
    struct timespec used;
    if (clock_gettime((clockid_t)(~(unsigned)member->id << 3 | (member->is_thread ? 6 : 2)),
                      &used) == 0)
        member->cpu_ns = MAX(member->cpu_ns, clock_ns(used));
}

static void add(struct survey *survey, pid_t id, bool is_thread, bool draws)
{
    struct crew *crew = survey->crew;
    size_t at = 0;
    while (at < crew->count && crew->members[at].id != id)
        at++;
    if (at == CREW_MOST)
        return;
    survey->seen[at] = true;
    if (at < crew->count)
        return;
    struct member *member = &crew->members[crew->count++];
    *member = (struct member){
        .id = id, .is_thread = is_thread, .draws = draws, .works = at == 0, .cluster = -1};
    read_cpu_time(member);
    member->cpu_at_start_ns = member->cpu_at_mark_ns = member->cpu_ns;
    survey->new_renderer |= draws && !is_thread;
}

/* Browsers rewrite their command lines, so NULs or spaces may lie between the words. */
static enum role role_of(enum family family, pid_t process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/cmdline", process);
    AUTO_FREE char *line = NULL;
    size_t size;
    if (file_read(path, MIB, &line, &size) < 0)
        return ROLE_NONE;
    for (size_t i = 0; i < size; i++) {
        if (!line[i])
            line[i] = ' ';
    }
    return family_process_role(family, text_trim(line));
}

static void visit_children(struct survey *survey, pid_t process, pid_t thread)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/task/%d", process, thread);
    struct sysfs_text list;
    sysfs_read(folder, "children", &list);
    char *rest = list.text;
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;) {
        enum role role = role_of(survey->crew->family, child);
        if (role == ROLE_FORKS)
            visit_children(survey, child, child);
        else if (role != ROLE_NONE)
            add(survey, child, false, role == ROLE_DRAWS);
    }
}

static void visit_threads(struct survey *survey)
{
    const struct crew *crew = survey->crew;
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/task", crew->browser);
    DIR *threads = opendir(folder);
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread <= 0)
            continue;
        visit_children(survey, crew->browser, thread);
        char file[32];
        snprintf(file, sizeof file, "%d/comm", thread);
        struct sysfs_text name;
        if (sysfs_read(folder, file, &name) == 0 && family_thread_draws(crew->family, name.text))
            add(survey, thread, true, true);
    }
    closedir(threads);
}

/* Whether any process or thread has started since the last call. */
static bool anything_started(struct crew *crew)
{
    struct sysfs_text load;
    sysfs_read("/proc", "loadavg", &load);
    const char *last = strrchr(load.text, ' ');
    long before = crew->newest_pid;
    crew->newest_pid = last ? strtol(last, NULL, 10) : 0;
    return crew->newest_pid == 0 || crew->newest_pid != before;
}

bool crew_survey(struct crew *crew)
{
    if (!anything_started(crew))
        return false;
    struct survey survey = {.crew = crew};
    add(&survey, crew->browser, false, false);
    visit_threads(&survey);
    size_t kept = 0;
    for (size_t i = 0; i < crew->count; i++) {
        if (survey.seen[i])
            crew->members[kept++] = crew->members[i];
    }
    crew->count = kept;
    return survey.new_renderer;
}

static bool has_worked(const struct crew *crew, const struct member *member)
{
    return member->cpu_ns - member->cpu_at_start_ns >
           WORK_NS + (crew->watched_ns - crew->start_ns) / WORK_SHARE;
}

void crew_begin(struct crew *crew, uint64_t now_ns)
{
    crew->busy_ns = 0;
    for (size_t i = 0; i < crew->count; i++) {
        struct member *member = &crew->members[i];
        member->works = i == 0 || has_worked(crew, member);
        member->awake_since_ns = 0;
        read_cpu_time(member);
        member->cpu_at_start_ns = member->cpu_ns;
    }
    crew->start_ns = crew->watched_ns = now_ns;
}

/* Returns for how long the renderer's main thread has been without rest. */
static uint64_t watch_main_thread(struct member *member, uint64_t now_ns)
{
    static const char counter[] = "\nvoluntary_ctxt_switches:";
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/task/%d", member->id, member->id);
    struct sysfs_text status;
    sysfs_read(folder, "status", &status);
    const char *count = strstr(status.text, counter);
    if (!count || strstr(status.text, "\nState:\tS") || strstr(status.text, "\nState:\tZ")) {
        member->awake_since_ns = 0;
        return 0;
    }
    uint64_t sleeps = strtoull(count + strlen(counter), NULL, 10);
    if (!member->awake_since_ns || sleeps > member->sleeps + MOST_SLEEPS) {
        member->awake_since_ns = now_ns;
        member->sleeps = sleeps;
    }
    return now_ns - member->awake_since_ns;
}

void crew_watch(struct crew *crew, uint64_t now_ns)
{
    crew->busy_ns = 0;
    crew->watched_ns = now_ns;
    for (size_t i = 0; i < crew->count; i++) {
        struct member *member = &crew->members[i];
        read_cpu_time(member);
        member->works |= has_worked(crew, member);
        if (member->works && member->draws && !member->is_thread) {
            uint64_t busy_ns = watch_main_thread(member, now_ns);
            crew->busy_ns = MAX(crew->busy_ns, busy_ns);
        }
    }
}

struct crew_usage crew_take_usage(struct crew *crew)
{
    uint64_t all_ns = 0, helpers_ns = 0, threads_ns = 0, busiest_ns = 0;
    for (size_t i = 0; i < crew->count; i++) {
        struct member *member = &crew->members[i];
        uint64_t used_ns = member->cpu_ns - member->cpu_at_mark_ns;
        member->cpu_at_mark_ns = member->cpu_ns;
        if (member->is_thread)
            threads_ns += used_ns;
        else if (member->draws)
            busiest_ns = MAX(busiest_ns, used_ns);
        else
            helpers_ns += used_ns;
        all_ns += member->is_thread ? 0 : used_ns;
    }
    return (struct crew_usage){all_ns, helpers_ns - MIN(helpers_ns, threads_ns),
                               threads_ns + busiest_ns};
}
