#include "hwctl/sense/exercises.h"

#include "common/clock.h"
#include "common/macros.h"
#include "common/random.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define BLOCK_BYTES 4096

static char block[BLOCK_BYTES];

/* Keeps results from being optimised away. */
static volatile uint64_t sink;

int exercise_files_open(struct exercise_files *files)
{
    *files = (struct exercise_files){.scratch = memfd_create("scratch", MFD_CLOEXEC),
                                     .folder = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                                     .sockets = {-1, -1}};
    if (files->scratch < 0 || write(files->scratch, block, sizeof block) < 0 ||
        socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, files->sockets) < 0)
        return -errno;
    return 0;
}

void exercise_files_close(struct exercise_files *files)
{
    cleanup_close(&files->scratch);
    cleanup_close(&files->folder);
    cleanup_close(&files->sockets[0]);
    cleanup_close(&files->sockets[1]);
}

static void map_pages(int touched)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, EXERCISE_PAGES * page, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    for (int i = 0; i < touched; i++)
        memory[(size_t)i * page] = 1;
    munmap(memory, EXERCISE_PAGES * page);
}

void exercise_compute(UNUSED const struct exercise_files *files)
{
    uint64_t state = sink;
    for (uint64_t end = clock_now_ns() + NS_PER_MS; clock_now_ns() < end;) {
        for (int i = 0; i < 20000; i++)
            state ^= random_next(&state);
    }
    sink = state;
}

void exercise_nap(UNUSED const struct exercise_files *files)
{
    ppoll(NULL, 0, &(struct timespec){.tv_nsec = 100 * NS_PER_US}, NULL);
}

void exercise_touch_memory(UNUSED const struct exercise_files *files)
{
    map_pages(EXERCISE_PAGES);
}

void exercise_map(UNUSED const struct exercise_files *files)
{
    map_pages(0);
}

void exercise_message(const struct exercise_files *files)
{
    if (send(files->sockets[0], block, sizeof block, 0) > 0)
        recv(files->sockets[1], block, sizeof block, 0);
}

void exercise_open(UNUSED const struct exercise_files *files)
{
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    cleanup_close(&fd);
}

void exercise_duplicate(const struct exercise_files *files)
{
    int fd = fcntl(files->scratch, F_DUPFD_CLOEXEC, 0);
    cleanup_close(&fd);
}

void exercise_socket(UNUSED const struct exercise_files *files)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cleanup_close(&fd);
}

void exercise_list(const struct exercise_files *files)
{
    lseek(files->folder, 0, SEEK_SET);
    syscall(SYS_getdents64, files->folder, block, sizeof block);
}

void exercise_fork(UNUSED const struct exercise_files *files)
{
    pid_t child = fork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    if (child > 0)
        waitpid(child, NULL, 0);
}

void exercise_nothing(UNUSED const struct exercise_files *files)
{
    syscall(SYS_getppid);
}

void exercise_read(const struct exercise_files *files)
{
    sink = (uint64_t)pread(files->scratch, block, sizeof block, 0);
}

void exercise_write(const struct exercise_files *files)
{
    sink = (uint64_t)pwrite(files->scratch, block, sizeof block, 0);
}

void exercise_stat(UNUSED const struct exercise_files *files)
{
    struct stat status;
    sink = (uint64_t)stat("/dev/null", &status);
}

void exercise_seek(const struct exercise_files *files)
{
    lseek(files->scratch, 0, SEEK_SET);
}

void exercise_truncate(const struct exercise_files *files)
{
    sink = (uint64_t)ftruncate(files->scratch, sizeof block);
}

void exercise_chmod(const struct exercise_files *files)
{
    fchmod(files->scratch, 0600);
}

void exercise_sync(const struct exercise_files *files)
{
    fsync(files->scratch);
}

void exercise_ioctl(const struct exercise_files *files)
{
    ioctl(files->sockets[1], FIONREAD, &(int){0});
}

void exercise_poll(const struct exercise_files *files)
{
    poll(&(struct pollfd){.fd = files->sockets[1], .events = POLLIN}, 1, 0);
}

void exercise_futex(UNUSED const struct exercise_files *files)
{
    syscall(SYS_futex, &(int){0}, FUTEX_WAKE_PRIVATE, 1);
}

void exercise_signal(UNUSED const struct exercise_files *files)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
}
