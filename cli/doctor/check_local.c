#include "cli/child.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/probe.h"
#include "common/file.h"
#include "common/progress.h"
#include "common/text.h"

#include <glob.h>
#include <string.h>

#define VENDORS "/etc/OpenCL/vendors"

/* Only a library that is not there at all makes its file stale. */
static void check_icd_file(struct findings *findings, const char *path)
{
    AUTO_FREE char *name = NULL;
    struct probe probe = {0};
    if (file_read(path, 4 * KIB, &name, NULL) == 0)
        name[strcspn(name, "\n")] = '\0';
    if (name && *name)
        probe_library(name, &probe);
    if (probe.reached == PROBE_LOADED)
        return;
    AUTO_FREE char *absence =
        text_format("%s: cannot open shared object file: No such", name ? name : "");
    if (!name || !*name || (absence && strncmp(probe.trouble, absence, strlen(absence)) == 0))
        findings_add(findings, "drivers", VERDICT_FAILED,
                     "reinstall that driver, or remove the file",
                     "%s is stale: its library \"%s\" is not there", path, name ? name : "");
    else
        findings_add(findings, "drivers", VERDICT_FAILED,
                     "install what it lacks, or name its own libraries' folder in LD_LIBRARY_PATH",
                     "the driver of %s does not load: %s", path, probe.trouble);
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
    for (size_t i = 0; i < files.gl_pathc; i++)
        check_icd_file(findings, files.gl_pathv[i]);
    globfree(&files);
}

static void check_loader(struct findings *findings, const char *stub, const char *core,
                         struct abilities *local)
{
    struct probe probe;
    progress_start("Checking the local drivers");
    probe_local(stub, core, &probe);
    *local = probe.abilities;
    if (probe.reached < PROBE_LOADED) {
        findings_add(findings, "loader", VERDICT_FAILED, "install ocl-icd-libopencl1", "%s",
                     probe.trouble);
        return;
    }
    bool has_devices = probe.reached >= PROBE_DEVICES;
    findings_add(findings, "loader", VERDICT_OK, NULL, "%s",
                 probe.layer_loaded ? "it loads layers"
                 : has_devices      ? "it loads no layers, so we take its functions' place"
                                    : "it is installed");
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
}

bool check_local(struct findings *findings, const char *stub, const char *core,
                 struct abilities *local)
{
    AUTO_FREE char *browser = child_find_library("libeoffload-browser.so");
    struct probe by_name;
    probe_library("libeoffload.so", &by_name);
    if (!stub || !core || !browser)
        findings_add(findings, "library", VERDICT_FAILED, "reinstall eoffload",
                     "libeoffload%s.so is missing",
                     !stub   ? ""
                     : !core ? "-core"
                             : "-browser");
    else if (by_name.reached == PROBE_LOADED)
        findings_add(findings, "library", VERDICT_OK, NULL, "%s", stub);
    else
        findings_add(findings, "library", VERDICT_OK, NULL,
                     "%s; give LD_PRELOAD this path, as the linker does not search there", stub);
    if (stub && core)
        check_loader(findings, stub, core, local);
    return stub && core;
}
