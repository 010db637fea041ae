#include "cli/command.h"
#include "cli/commands.h"

#include <errno.h>
#include <string.h>

static const struct command commands[] = {
    {"run", "run a program with its OpenCL work offloaded where that pays", run_main},
    {"verify", "run a program's launches on both sides, and say which differ", verify_main},
    {"invite", "on the host: show a code with which one client can pair", invite_main},
    {"pair", "on the client: store the server and the key that a code leads to", pair_main},
    {"keys", "on the host: list the clients' keys", keys_main},
    {"revoke", "on the host: remove a client's key", revoke_main},
    {"keygen", "write a new key, to be copied by hand", keygen_main},
    {"status", "show the servers, the programs that offload now, and leases", status_main},
    {"doctor", "check the set-up, and say how to mend it", doctor_main},
    {"report", "explain a run, in the terminal or as a page", report_main},
    {"offload", "compare schedulers on recorded decisions", offload_main},
    {"browse", "run a browser at the cheapest setting that holds your FPS", browse_main},
    {"fps", "collect samples for the browser, train its model, and calibrate", fps_main},
    {"energy", "estimate a program's joules, and compare versions", energy_main},
    {"hwctl", "show CPU clusters; run a command on one, at a frequency", hwctl_main},
    {0},
};

int main(int argc, char **argv)
{
    int status = command_dispatch(
        "eoffload", "Makes unmodified Linux programs faster and cheaper on small devices.",
        commands, argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_DONE)
        return command_fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
