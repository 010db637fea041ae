/* A browser's command line. */
#ifndef PRELOAD_BROWSER_ARGUMENTS_H
#define PRELOAD_BROWSER_ARGUMENTS_H

#include <stdbool.h>

/* Returns the last value given for the flag `name` ("--type"), "" if it has none, or NULL. */
const char *arguments_find(char *const *argv, const char *name);

/* Whether descriptors 3 and 4 are a DevTools pipe of the user's own. */
bool arguments_have_users_pipe(char *const *argv);

/* Returns a copy that asks for a DevTools pipe, or for none, or NULL. It is never freed. A browser
 * that restarts itself passes on the flags that were added, but not the pipe. */
char **arguments_with_pipe(char *const *argv, bool wanted, int *argc);

#endif
