/* How a worker's process ends, which is all that rpcd knows of its work and of a crash. */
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

static noreturn void serve(int control, bool crashes)
{
    static struct peer peer;
    static struct session session;
    int client[2];
    struct error error;
    pthread_t driver;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sem_init(&announced, 0, 0);
    peer_init(&peer, CLIENT_TIMEOUT_MS);
    if (dup2(control, WORKER_CONTROL_FD) < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, client) < 0 ||
        peer_attach(&peer, client[0], &(struct order){0}) < 0 ||
        watch_start(&peer, &session, &error) < 0)
        _exit(EXIT_FAILURE);
    if (crashes && pthread_create(&driver, NULL, crash, NULL) == 0)
        sem_wait(&announced);
    watch_end_process();
}

struct ending {
    int status;
    int reports; /* of totals */
};

static struct ending end_of_serving(bool crashes)
{
    int control[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, control), 0);
    pid_t worker = fork();
    if (worker == 0)
        serve(control[1], crashes);
    close(control[1]);
    struct ending ending = {0};
    struct report report;
    while (control_receive(control[0], &report, sizeof report, NULL) == 0)
        ending.reports += report.kind == REPORT_TOTALS;
    close(control[0]);
    assert_int_equal(waitpid(worker, &ending.status, 0), worker);
    return ending;
}

TEST(a_worker_whose_client_has_gone_reports_and_exits_cleanly)
{
    struct ending ending = end_of_serving(false);
    assert_int_equal(ending.status, 0);
    assert_int_equal(ending.reports, 1);
}

TEST(a_crash_shows_though_its_client_hangs_up_first)
{
    int status = end_of_serving(true).status;
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGSEGV);
}

TEST(two_threads_that_end_a_worker_report_once)
{
    assert_int_equal(end_of_serving(true).reports, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_whose_client_has_gone_reports_and_exits_cleanly),
        cmocka_unit_test(a_crash_shows_though_its_client_hangs_up_first),
        cmocka_unit_test(two_threads_that_end_a_worker_report_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
