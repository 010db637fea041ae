/* As it is loaded, leaves a daemon behind and names it on standard error. It is no real layer. */
#include "common/macros.h"

__attribute__((constructor)) static void start_daemon(void)
{
    if (fork() != 0)
        return;
    setsid();
    setpgid(0, 0);
    if (fork() != 0)
        _exit(0);
    dprintf(STDERR_FILENO, "daemon %d\n", getpid());
    closefrom(0);
    sleep(300);
    _exit(0);
}
