/* Makes a known number of calls to getppid, in the way that argv[1] names. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLS 500
#define THREADS 4
#define UNASSIGNED_CALL 1000

static void *make_calls(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        syscall(SYS_getppid);
    return unused;
}

static void *call_then_exec(void *program)
{
    make_calls(NULL);
    execl(program, program, "plain", NULL);
    _exit(EXIT_FAILURE);
}

static void call_in_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, make_calls, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* The grandchild starts only when both its elders have gone. */
static void call_in_orphan(void)
{
    int elders[2];
    char byte;
    if (pipe(elders) < 0 || fork() != 0 || fork() != 0)
        return;
    close(elders[1]);
    if (read(elders[0], &byte, 1) == 0)
        make_calls(NULL);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "plain";
    if (strcmp(way, "threads") == 0) {
        call_in_threads();
    } else if (strcmp(way, "forks") == 0) {
        for (int i = 0; i < 2 && fork() >= 0; i++)
            continue;
        make_calls(NULL);
        while (wait(NULL) > 0)
            continue;
    } else if (strcmp(way, "exec-in-thread") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, call_then_exec, argv[0]);
        pthread_join(thread, NULL);
    } else if (strcmp(way, "orphan") == 0) {
        call_in_orphan();
    } else if (strcmp(way, "unknown") == 0) {
        syscall(UNASSIGNED_CALL);
    } else {
        make_calls(NULL);
    }
    return EXIT_SUCCESS;
}
