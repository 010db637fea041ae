#include "cli/child.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"
#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"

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
    if (!folder || !*folder)
        folder = getenv("OPENCL_VENDOR_PATH");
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
static bool check_loader(struct findings *findings, const char *stub, const char *core)
{
    struct probe probe;
    progress_start("Checking the local drivers");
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
    if (probe.was_killed)
        findings_add(findings, "drivers", VERDICT_FAILED,
                     "find the driver with clinfo, and reinstall it or remove its .icd file", "%s",
                     probe.trouble);
    else if (has_devices)
        findings_add(findings, "drivers", VERDICT_OK, NULL, "%s", probe.devices);
    else
        findings_add(findings, "drivers", VERDICT_NOTE,
                     "to survive the loss of a server, install a driver such as pocl-opencl-icd",
                     "no local device, so programs will see the server's%s%s",
                     *probe.trouble ? ": " : "", probe.trouble);
    check_icd_files(findings);
    return true;
}

bool check_local(struct findings *findings, const char *stub, const char *core)
{
    AUTO_FREE char *browser = child_find_library("libeoffload-browser.so");
    if (!stub || !core || !browser)
        findings_add(findings, "library", VERDICT_FAILED, "reinstall eoffload",
                     "libeoffload%s.so is missing",
                     !stub   ? ""
                     : !core ? "-core"
                             : "-browser");
    else if (library_loads("libeoffload.so"))
        findings_add(findings, "library", VERDICT_OK, NULL, "%s", stub);
    else
        findings_add(findings, "library", VERDICT_OK, NULL,
                     "%s; give LD_PRELOAD this path, as the linker does not search there", stub);
    return stub && core && check_loader(findings, stub, core);
}
