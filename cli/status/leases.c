#include "cli/status/status.h"
#include "common/log.h"
#include "hwctl/connection.h"

#include <errno.h>

static void add_leases(json_t *leases, const char *sysfs, uid_t user)
{
    struct error reply = {""};
    AUTO_CLOSE int fd = connection_reach(sysfs, user, &reply);
    int holder = fd;
    for (int32_t row = 0; holder >= 0; row++) {
        holder = connection_call(fd, &(struct request){.operation = OPERATION_LIST, .id = row}, 1,
                                 &reply);
        if (holder == 0)
            return;
        json_t *lease = holder > 0 ? json_loads(reply.message, 0, NULL) : NULL;
        json_object_set_new(lease, "pid", json_integer(holder));
        json_object_set_new(lease, "program", status_program_name(holder));
        json_array_append_new(leases, lease);
    }
    if (holder != -ECONNREFUSED)
        log_warn("some leases are not shown: %s", reply.message);
}

json_t *status_leases(const struct settings *settings)
{
    json_t *leases = json_array();
    const char *given = settings_get(settings, SETTING_SYSFS);
    AUTO_FREE char *sysfs = realpath(given ? given : "/sys", NULL);
    if (sysfs)
        add_leases(leases, sysfs, 0);
    if (sysfs && geteuid() != 0)
        add_leases(leases, sysfs, geteuid());
    return leases;
}
