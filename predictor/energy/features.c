#include "predictor/energy/features.h"

#include "common/text.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *name, *calls;
} features[ENERGY_FEATURE_COUNT] = {
    [ENERGY_MEMORY_MAPPING] =
        {"memory_mapping",
         "mmap mmap2 old_mmap munmap mremap brk madvise process_madvise mprotect pkey_mprotect "
         "pkey_alloc pkey_free msync mincore mlock mlock2 mlockall munlock munlockall mseal "
         "remap_file_pages mbind get_mempolicy set_mempolicy set_mempolicy_home_node migrate_pages "
         "move_pages memfd_create memfd_secret userfaultfd map_shadow_stack shmget shmat shmdt "
         "shmctl process_mrelease"},
    [ENERGY_STAT] =
        {"stat",
         "stat stat64 lstat lstat64 fstat fstat64 fstatat fstatat64 newfstatat statx oldstat "
         "oldlstat oldfstat statfs statfs64 fstatfs fstatfs64 ustat access faccessat faccessat2 "
         "readlink readlinkat getcwd getxattr lgetxattr fgetxattr getxattrat listxattr llistxattr "
         "flistxattr listxattrat name_to_handle_at cachestat statmount listmount file_getattr"},
    [ENERGY_SOCKET] = {"socket", "socket socketpair socketcall bind connect listen accept accept4 "
                                 "shutdown getsockname getpeername getsockopt setsockopt"},
    [ENERGY_SEND] = {"send", "send sendto sendmsg sendmmsg"},
    [ENERGY_RECEIVE] = {"receive", "recv recvfrom recvmsg recvmmsg recvmmsg_time64"},
    [ENERGY_READ] = {"read", "read readv pread pread64 preadv preadv2 readahead fadvise64 "
                             "fadvise64_64 arm_fadvise64_64 process_vm_readv getrandom msgrcv "
                             "mq_timedreceive mq_timedreceive_time64"},
    [ENERGY_WRITE] =
        {"write",
         "write writev pwrite pwrite64 pwritev pwritev2 sendfile sendfile64 copy_file_range splice "
         "vmsplice tee process_vm_writev io_submit msgsnd mq_timedsend mq_timedsend_time64"},
    [ENERGY_SEEK] = {"seek", "lseek llseek _llseek"},
    [ENERGY_OPEN] = {"open", "open openat openat2 open_by_handle_at creat close close_range"},
    [ENERGY_SYNC] =
        {"sync",
         "sync syncfs fsync fdatasync sync_file_range sync_file_range2 arm_sync_file_range"},
    [ENERGY_LIST] = {"list", "getdents getdents64 readdir"},
    [ENERGY_PATHS] = {"paths", "mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link "
                               "linkat symlink symlinkat mknod mknodat truncate truncate64 "
                               "ftruncate ftruncate64 fallocate chdir fchdir"},
    [ENERGY_ATTRIBUTES] =
        {"attributes",
         "chmod fchmod fchmodat fchmodat2 chown chown32 fchown fchown32 lchown lchown32 fchownat "
         "umask utime utimes futimesat utimensat utimensat_time64 setxattr lsetxattr fsetxattr "
         "setxattrat removexattr lremovexattr fremovexattr removexattrat file_setattr"},
    [ENERGY_DESCRIPTORS] =
        {"descriptors",
         "dup dup2 dup3 fcntl fcntl64 flock pipe pipe2 eventfd eventfd2 pidfd_open pidfd_getfd ipc "
         "msgget msgctl semget semctl mq_open mq_unlink mq_getsetattr"},
    [ENERGY_IOCTL] = {"ioctl", "ioctl"},
    [ENERGY_POLL] =
        {"poll",
         "poll ppoll ppoll_time64 select _newselect oldselect pselect6 pselect6_time64 epoll_wait "
         "epoll_pwait epoll_pwait2 io_getevents io_pgetevents io_pgetevents_time64 io_uring_enter"},
    [ENERGY_WATCH] = {"watch",
                      "epoll_create epoll_create1 epoll_ctl inotify_init inotify_init1 "
                      "inotify_add_watch inotify_rm_watch fanotify_init fanotify_mark io_setup "
                      "io_destroy io_cancel io_uring_setup io_uring_register mq_notify"},
    [ENERGY_FUTEX] = {"futex", "futex futex_time64 futex_wait futex_waitv futex_wake futex_requeue "
                               "semop semtimedop semtimedop_time64 membarrier"},
    [ENERGY_SLEEP] = {"sleep",
                      "nanosleep clock_nanosleep clock_nanosleep_time64 restart_syscall pause "
                      "alarm getitimer setitimer timer_create timer_delete timer_getoverrun "
                      "timer_gettime timer_gettime64 timer_settime timer_settime64 timerfd_create "
                      "timerfd_gettime timerfd_gettime64 timerfd_settime timerfd_settime64"},
    [ENERGY_CLOCK] =
        {"clock",
         "clock_gettime clock_gettime64 clock_getres clock_getres_time64 gettimeofday time getcpu"},
    [ENERGY_CACHE_FLUSH] = {"cache_flush", "cacheflush riscv_flush_icache"},
    [ENERGY_GET_PID] = {"get_pid", "getpid gettid getppid getpgid getpgrp getsid"},
    [ENERGY_GET_UID] = {"get_uid",
                        "getuid getuid32 geteuid geteuid32 getgid getgid32 getegid getegid32 "
                        "getresuid getresuid32 getresgid getresgid32 getgroups getgroups32 capget"},
    [ENERGY_SIGNAL] = {"signal",
                       "kill tkill tgkill pidfd_send_signal signal sigaction sigaltstack "
                       "sigpending sigprocmask sigreturn sigsuspend signalfd signalfd4 "
                       "rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn "
                       "rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64 rt_tgsigqueueinfo"},
    [ENERGY_PROCESS] =
        {"process",
         "fork vfork clone clone3 execve execveat exit exit_group wait4 waitid waitpid set_tls "
         "get_tls set_thread_area get_thread_area modify_ldt set_tid_address set_robust_list "
         "get_robust_list rseq prctl arch_prctl personality setpgid setsid setrlimit"},
    [ENERGY_SCHEDULING] =
        {"scheduling", "nice getpriority setpriority ioprio_get ioprio_set sched_get_priority_max "
                       "sched_get_priority_min sched_getaffinity sched_setaffinity sched_getattr "
                       "sched_setattr sched_getparam sched_setparam sched_getscheduler "
                       "sched_setscheduler sched_rr_get_interval sched_rr_get_interval_time64"},
    [ENERGY_YIELD] = {"yield", "sched_yield"},
    [ENERGY_SYSTEM_INFO] =
        {"system_info",
         "uname olduname oldolduname sysinfo times getrusage getrlimit ugetrlimit prlimit64"},
    [ENERGY_ADMINISTRATION] =
        {"administration",
         "setuid setuid32 setgid setgid32 setreuid setreuid32 setregid setregid32 setresuid "
         "setresuid32 setresgid setresgid32 setfsuid setfsuid32 setfsgid setfsgid32 setgroups "
         "setgroups32 capset chroot pivot_root unshare setns mount umount umount2 mount_setattr "
         "move_mount open_tree open_tree_attr fsopen fsconfig fsmount fspick swapon swapoff "
         "quotactl quotactl_fd acct seccomp landlock_create_ruleset landlock_add_rule "
         "landlock_restrict_self lsm_get_self_attr lsm_set_self_attr lsm_list_modules add_key "
         "request_key keyctl ptrace kcmp bpf perf_event_open syslog sysfs sethostname "
         "setdomainname settimeofday adjtimex clock_settime clock_settime64 clock_adjtime "
         "clock_adjtime64 init_module finit_module delete_module kexec_load kexec_file_load reboot "
         "iopl ioperm vhangup"},
    [ENERGY_UNKNOWN] = {"unknown", ""},
    [ENERGY_CPU_SECONDS] = {"cpu_seconds", ""},
    [ENERGY_MINOR_FAULTS] = {"minor_faults", ""},
    [ENERGY_MAJOR_FAULTS] = {"major_faults", ""},
    [ENERGY_CONTEXT_SWITCHES] = {"context_switches", ""},
};

const char *energy_feature_name(int feature)
{
    return features[feature].name;
}

int energy_feature_find(const char *name)
{
    for (int feature = 0; feature < ENERGY_FEATURE_COUNT; feature++) {
        if (text_same_name(features[feature].name, name))
            return feature;
    }
    return -ENOENT;
}

static bool has_word(const char *words, const char *word)
{
    size_t wanted = strlen(word);
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == wanted && strncasecmp(words, word, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

int energy_group_of(const char *call)
{
    int group = 0;
    while (group < ENERGY_UNKNOWN && !has_word(features[group].calls, call))
        group++;
    return group;
}

double energy_sample_calls(const struct energy_sample *sample)
{
    double calls = 0;
    for (int group = 0; group < ENERGY_GROUP_COUNT; group++)
        calls += sample->amounts[group];
    return calls;
}
