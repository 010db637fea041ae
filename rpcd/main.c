#include "common/options.h"
#include "rpcd/listener/config.h"
#include "rpcd/listener/server.h"
#include "rpcd/worker/worker.h"

#include <signal.h>
#include <string.h>

int main(int argc, char **argv)
{
    log_set_prefix("rpcd");
    signal(SIGPIPE, SIG_IGN);
    if (argc > 0 && strcmp(argv[0], WORKER_NAME) == 0)
        worker_run(argv + 1);

    struct config config;
    int status = config_parse(&config, argc, argv);
    return status == OPTIONS_GO_ON ? server_run(&config) : status;
}
