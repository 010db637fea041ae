/* How a worker's process ends, which is all that rpcd knows of a crash. */
#include "rpcd/worker/watch.h"
#include "tests/unit.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define CLIENT_TIMEOUT_MS 30000

static sem_t announced;

/* Only the main thread can end the process, as if the others never got the processor back. */
int raise(int sig)
{
    if (gettid() == getpid())
        return tgkill(getpid(), gettid(), sig);
    sem_post(&announced);
    for (;;)
        pause();
}

static void *crash(UNUSED void *nothing)
{
    pthread_kill(pthread_self(), SIGSEGV);
    return NULL;
}

static noreturn void serve(bool crashes)
{
    static struct peer peer;
    static struct session session;
    int control[2], client[2];
    struct error error;
    pthread_t driver;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sem_init(&announced, 0, 0);
    peer_init(&peer, CLIENT_TIMEOUT_MS);
    close(WORKER_CONTROL_FD);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, control) < 0 || control[0] != WORKER_CONTROL_FD ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, client) < 0 ||
        peer_attach(&peer, client[0], &(struct order){0}) < 0 ||
        watch_start(&peer, &session, &error) < 0)
        _exit(EXIT_FAILURE);
    if (crashes && pthread_create(&driver, NULL, crash, NULL) == 0)
        sem_wait(&announced);
    watch_end_process();
}

static int status_after_serving(bool crashes)
{
    pid_t worker = fork();
    if (worker == 0)
        serve(crashes);
    int status;
    assert_int_equal(waitpid(worker, &status, 0), worker);
    return status;
}

TEST(a_worker_whose_client_has_gone_exits_cleanly)
{
    assert_int_equal(status_after_serving(false), 0);
}

TEST(a_crash_shows_though_its_client_hangs_up_first)
{
    int status = status_after_serving(true);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGSEGV);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_whose_client_has_gone_exits_cleanly),
        cmocka_unit_test(a_crash_shows_though_its_client_hangs_up_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
