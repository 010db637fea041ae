/* Running the user's program as if we were not in between. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* Replaces this process with argv[0], found on PATH. Failing that, it says why and exits with 127
 * or 126, as a shell does. */
_Noreturn void child_exec(char *const *argv);

/* From now on, termination and user signals sent to us go to `child` instead. */
void child_forward_signals(pid_t child);

/* Turns a wait status into an exit status: 128 + N after signal N. */
int child_exit_status(int wait_status);

/* Whether an exit status is one of child_exec's two. */
bool child_did_not_start(int status);

/* Starts the program, forwards signals to it, waits, and returns its exit status. */
int child_run(char *const *argv);

/* Returns the malloc'd path that child_exec would run, or NULL. */
char *child_find_program(const char *name);

/* Returns the malloc'd path of our library or helper `name`, beside this program or in ../lib or
 * ../libexec/eoffload, or NULL. */
char *child_find_library(const char *name);

/* Adds that library to LD_PRELOAD. Returns 0, or a negative errno after saying why. */
int child_preload(const char *name);

#endif
