#include "cli/child.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"
#include "common/file.h"
#include "common/text.h"
#include "wire/protocol.h"

#include <dlfcn.h>
#include <glob.h>
#include <string.h>
#include <sys/wait.h>

#define VENDORS "/etc/OpenCL/vendors"

/* In a child, as a driver's constructors may do anything. */
static bool library_loads(const char *name)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        _exit(dlopen(name, RTLD_LAZY) ? 0 : 1);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void check_icd_files(struct findings *findings)
{
    const char *folder = getenv("OCL_ICD_VENDORS");
    AUTO_FREE char *pattern = text_format("%s/*.icd", folder && *folder ? folder : VENDORS);
    glob_t files;
    if (!pattern || glob(pattern, 0, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AUTO_FREE char *name = NULL;
        if (file_read(files.gl_pathv[i], 4 * KIB, &name, NULL) == 0)
            name[strcspn(name, "\n")] = '\0';
        if (!name || !*name || !library_loads(name))
            findings_add(findings, "drivers", VERDICT_FAILED,
                         "reinstall that driver, or remove the file",
                         "%s is stale: its library \"%s\" does not load", files.gl_pathv[i],
                         name ? name : "");
    }
    globfree(&files);
}

/* Returns whether there is a loader. */
static bool check_local(struct findings *findings, const char *stub, const char *core)
{
    struct probe probe;
    probe_local(stub, core, &probe);
    if (probe.reached < PROBE_LOADER) {
        findings_add(findings, "loader", VERDICT_FAILED, "install ocl-icd-libopencl1", "%s",
                     probe.trouble);
        return false;
    }
    bool has_devices = probe.reached >= PROBE_DEVICES;
    if (has_devices && !probe.layer_loaded)
        findings_add(
            findings, "loader", VERDICT_FAILED,
            "use ocl-icd 2.3 or later (ocl-icd-libopencl1), ahead of any vendor's libOpenCL.so.1",
            "it does not load layers, so nothing would be offloaded");
    else
        findings_add(findings, "loader", VERDICT_OK, NULL, "%s",
                     probe.layer_loaded ? "it loads layers" : "it is installed");
    if (has_devices)
        findings_add(findings, "drivers", VERDICT_OK, NULL, "%s", probe.devices);
    else
        findings_add(findings, "drivers", VERDICT_NOTE,
                     "to survive the loss of a server, install a driver such as pocl-opencl-icd",
                     "no local device, so programs will see the server's%s%s",
                     *probe.trouble ? ": " : "", probe.trouble);
    check_icd_files(findings);
    return true;
}

static void check_server(struct findings *findings, const char *address, const char *core)
{
    struct probe probe;
    probe_server(address, core, &probe);
    if (probe.reached < PROBE_DEVICES)
        findings_add(findings, "server", VERDICT_FAILED,
                     "start rpcd there with --listen 0.0.0.0:PORT, open that port, and give both "
                     "ends the same key file",
                     "%s", *probe.trouble ? probe.trouble : address);
    else if (probe.reached < PROBE_LINK)
        findings_add(findings, "server", VERDICT_FAILED,
                     "run clinfo there, and rpcd with --log debug", "%s (%s): %s", address,
                     probe.devices, *probe.trouble ? probe.trouble : "a transfer failed");
    else
        findings_add(findings, "server", VERDICT_OK, NULL,
                     "%s: %s; protocol %d; round trip %.2f ms; %.1f MB/s up, %.1f MB/s down; the "
                     "test kernel is right",
                     address, probe.devices, WIRE_VERSION, probe.round_trip_s * 1e3,
                     probe.up_bytes_per_s / 1e6, probe.down_bytes_per_s / 1e6);
}

static void check_servers(struct findings *findings, const struct settings *settings,
                          const char *core)
{
    const char *given = settings_get(settings, SETTING_SERVERS);
    if (!given) {
        findings_add(findings, "server", VERDICT_NOTE,
                     "set EOFFLOAD_SERVERS to HOST:PORT, or servers in config.ini",
                     "none is set, so nothing is offloaded");
        return;
    }
    AUTO_FREE char *list = strdup(given);
    for (char *rest = list, *item; (item = strsep(&rest, ","));) {
        const char *address = text_trim(item);
        if (*address)
            check_server(findings, address, core);
    }
}

void check_offload(struct findings *findings, const struct settings *settings,
                   bool settings_are_good)
{
    AUTO_FREE char *stub = child_find_library("libeoffload.so");
    AUTO_FREE char *core = child_find_library("libeoffload-core.so");
    if (!stub || !core) {
        findings_add(findings, "library", VERDICT_FAILED, "reinstall eoffload", "%s is missing",
                     stub ? "libeoffload-core.so" : "libeoffload.so");
        return;
    }
    findings_add(findings, "library", VERDICT_OK, NULL, "%s", stub);
    if (check_local(findings, stub, core) && settings_are_good)
        check_servers(findings, settings, core);
}
