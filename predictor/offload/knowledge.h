/* All that the scheduler knows about one program's kernels and servers. */
#ifndef PREDICTOR_OFFLOAD_KNOWLEDGE_H
#define PREDICTOR_OFFLOAD_KNOWLEDGE_H

#include "predictor/offload/links.h"
#include "predictor/offload/loops.h"
#include "predictor/offload/timings.h"

enum {
    KNOWLEDGE_MOST_INSTANCES = 5000,
    KNOWLEDGE_MOST_KERNELS = 5000,
    KNOWLEDGE_MOST_SERVERS = 2 * SCHEDULER_MAX_SERVERS
};

/* What the program does from a batch that ends with a kernel until its next launch. Sizes are
 * shares of the kernel's memory, so that they hold for other sizes of the problem. */
struct habit {
    double read;
    double reads;      /* further batches that wait for data */
    double reuploaded; /* resident data that has to go up although the work stays on the server */
    double sent_share; /* of its bytes, how many really cross the wire */
    double received_share;
    bool settled; /* a whole round has been seen */
};

struct kernel_on_server {
    uint64_t server;
    struct timings timings;
    double
        warm_up; /* what its first batch in a process took beyond the usual; negative if unknown */
    bool warm;   /* it has run there in this process */
};

/* What a kernel has done in one process. */
struct workload {
    double rounds; /* the batches that had it, and again for each further size in one */
    double items;  /* work-items in all; 0 if unknown */
};

struct known_kernel {
    uint64_t id;
    char *name; /* NULL until it is added in this process */
    struct loops loops;
    double used; /* when it last ran */
    struct timings local;
    struct kernel_on_server *servers;
    size_t server_count;
    size_t server_capacity;
    struct habit habit;
    struct workload so_far;
    struct workload last_run;

    bool worth_building;
    bool was_minor;        /* in its last run: small, and not worth building */
    bool has_gone;         /* to a server that could pay, in this process */
    bool was_awaited;      /* its kept build has been waited for, in this process */
    double local_seconds;  /* spent here in this process */
    double direct_seconds; /* launches up to this long skip the scheduler; 0 for none */
    uint64_t direct_items; /* unless they have over twice as many work-items */
    enum scheduler_reason direct_reason;
    struct scheduler_launch last_direct; /* with its predicted time */
    uint32_t untimed;                    /* direct launches since the last timed one */
};

struct known_server {
    uint64_t id;
    double used; /* when it was last ready */
    double last_ran;
    struct link_belief link;
    double speed_up;      /* over this machine, for kernels that ran on both; 0 if none has */
    double first_launch;  /* what a kernel's very first there has cost */
    double shunned_until; /* after it was late, in this process */
    unsigned times_late;
};

/* Start from zero. */
struct knowledge {
    struct known_kernel **kernels; /* sorted by id */
    size_t kernel_count;
    size_t kernel_capacity;
    struct known_server servers[KNOWLEDGE_MOST_SERVERS];
    double link_mattered; /* when a batch last might have gone elsewhere on a better link */
    double debt;          /* as the state file has it; see guard.h */
    double asking; /* what starting a build has cost, where the local compiler had to be asked */
    double minor_seconds; /* less is small beside the greatest kernel's last run */
    double credit;        /* what may be lost on exploring, in seconds */
};

/* Pointers to kernels last until knowledge_trim. */
struct known_kernel *knowledge_find_kernel(const struct knowledge *knowledge, uint64_t id);

/* These add what they do not find. The first two return NULL without memory. */
struct known_kernel *knowledge_kernel(struct knowledge *knowledge, uint64_t id);
struct kernel_on_server *knowledge_kernel_on(struct known_kernel *kernel, uint64_t server);
struct known_server *knowledge_server(struct knowledge *knowledge, uint64_t id, double now);

/* Returns NULL if the kernel has never run there. */
struct kernel_on_server *knowledge_find_kernel_on(const struct known_kernel *kernel,
                                                  uint64_t server);

/* Once, after loading. */
void knowledge_review_last_run(struct knowledge *knowledge);

/* Whether the kernel was minor, and with `seconds` more still is. Its build would gain little, and
 * a server builds one program at a time. */
bool knowledge_is_minor(const struct knowledge *knowledge, const struct known_kernel *kernel,
                        double seconds);

size_t knowledge_count_instances(const struct knowledge *knowledge);

/* Forgets the kernels that ran longest ago, until the rest are within the limits. */
void knowledge_trim(struct knowledge *knowledge);

void knowledge_release(struct knowledge *knowledge);

#endif
