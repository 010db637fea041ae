#include "preload/opencl/stub/announce.h"

#include "common/macros.h"
#include "preload/opencl/stub/drivers.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

#define LAYERS "OPENCL_LAYERS"
#define VENDORS "OCL_ICD_VENDORS"
#define SAVED_VENDORS "EOFFLOAD_SAVED_VENDORS"

/* bash defines its own getenv, setenv and unsetenv, which do not work before its main() has begun.
 */
static void set_variable(const char *name, const char *value)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    if (!libc)
        return;
    int (*set)(const char *, const char *, int) = dlsym(libc, "setenv");
    int (*unset)(const char *) = dlsym(libc, "unsetenv");
    if (value)
        set(name, value, 1);
    else
        unset(name);
    dlclose(libc);
}

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool list_has(const char *list, const char *item)
{
    size_t length = strlen(item);
    for (const char *at = list; (at = strstr(at, item)); at++) {
        if ((at == list || at[-1] == ':') && (at[length] == ':' || !at[length]))
            return true;
    }
    return false;
}

/* Ours goes last: the loader cuts the list in place, so the program's children inherit only the
 * first. */
static void add_layer(const char *stub)
{
    const char *others = variable(LAYERS);
    AUTO_FREE char *list = NULL;
    if (!others)
        set_variable(LAYERS, stub);
    else if (!list_has(others, stub) && (list = malloc(strlen(others) + strlen(stub) + 2))) {
        sprintf(list, "%s:%s", others, stub);
        set_variable(LAYERS, list);
    }
}

static bool file_exists(const char *folder, const char *rest)
{
    char path[PATH_MAX];
    return folder && snprintf(path, sizeof path, "%s/%s", folder, rest) < PATH_MAX &&
           access(path, F_OK) == 0;
}

/* The core reads the files; here it is enough that there is one. */
static bool may_have_servers(void)
{
    return variable("EOFFLOAD_SERVERS") || file_exists("/etc", "eoffload/config.ini") ||
           file_exists(variable("XDG_CONFIG_HOME"), "eoffload/config.ini") ||
           file_exists(variable("HOME"), ".config/eoffload/config.ini");
}

static bool wants_server_devices(const char *vendors)
{
    const char *devices = variable("EOFFLOAD_DEVICES");
    if (devices && strcasecmp(devices, "local") == 0)
        return false;
    if (devices && strcasecmp(devices, "server") == 0 && variable("EOFFLOAD_SERVERS"))
        return true;
    return may_have_servers() && !drivers_exist(vendors);
}

void announce(const char *stub, const char *core)
{
    add_layer(stub);

    /* A parent's choice is undone first, as this process may have other settings. */
    const char *vendors = variable(VENDORS);
    bool ours = vendors && strcmp(vendors, core) == 0;
    const char *users = ours ? variable(SAVED_VENDORS) : vendors;
    if (wants_server_devices(users) == ours)
        return;
    set_variable(ours ? VENDORS : SAVED_VENDORS, users);
    set_variable(ours ? SAVED_VENDORS : VENDORS, ours ? NULL : core);
}
