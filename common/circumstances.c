#include "common/circumstances.h"

#include "common/clock.h"
#include "common/macros.h"

#include <fnmatch.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

/* These differ from one start of a program to the next. Any other may be a driver's. */
static const char *const incidental[] = {
    "_=*",
    "*PWD=*",
    "SHLVL=*",
    "EOFFLOAD_*",
    "*_PID=*",
    "INVOCATION_ID=*",
    "JOURNAL_STREAM=*",
    "SSH_*",
    "SUDO_*",
    "XDG_*",
    "DBUS_*",
    "*DISPLAY=*",
    "XAUTHORITY=*",
    "TERM*",
    "GNOME_*",
    "KONSOLE_*",
    "WINDOWID=*",
    "TMUX*",
    "STY=*",
    "MEMORY_PRESSURE_*",
};

static bool is_incidental(const char *variable)
{
    for (size_t i = 0; i < ARRAY_SIZE(incidental); i++) {
        if (fnmatch(incidental[i], variable, 0) == 0)
            return true;
    }
    return false;
}

static int add_library(struct dl_phdr_info *library, UNUSED size_t size, void *sum)
{
    struct stat file;
    if (stat(library->dlpi_name[0] ? library->dlpi_name : "/proc/self/exe", &file) < 0)
        return 0;
    const uint64_t marks[] = {(uint64_t)file.st_size, clock_ns(file.st_mtim),
                              XXH3_64bits(library->dlpi_name, strlen(library->dlpi_name))};
    *(uint64_t *)sum += XXH3_64bits(marks, sizeof marks);
    return 0;
}

/* A sum, so that the order does not count. */
uint64_t circumstances_hash(void)
{
    uint64_t sum = 0;
    dl_iterate_phdr(add_library, &sum);
    for (char **variable = environ; *variable; variable++)
        sum += is_incidental(*variable) ? 0 : XXH3_64bits(*variable, strlen(*variable));
    return sum;
}
