#include "rpcd/sandbox/syscalls.h"

#include "common/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/socket.h>

/* Newer than libseccomp may be. From 424 on, a call has one number on all our architectures. */
enum {
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    CALL_REMOVEXATTRAT = 466,
    CALL_FILE_SETATTR = 469
};

#define SOCKET_TYPE_MASK 0xf

/* Linkers and caches make these calls on their own files, and could take a refusal badly. */
static const int ignored[] = {
    SCMP_SYS(setsid),    SCMP_SYS(setpgid),          SCMP_SYS(chmod),
    SCMP_SYS(fchmod),    SCMP_SYS(fchmodat),         CALL_FCHMODAT2,
    SCMP_SYS(utime),     SCMP_SYS(utimes),           SCMP_SYS(futimesat),
    SCMP_SYS(utimensat), SCMP_SYS(utimensat_time64),
};

static const int refused[] = {
    SCMP_SYS(truncate),    SCMP_SYS(truncate64),   SCMP_SYS(chown),        SCMP_SYS(chown32),
    SCMP_SYS(lchown),      SCMP_SYS(lchown32),     SCMP_SYS(fchown),       SCMP_SYS(fchown32),
    SCMP_SYS(fchownat),    SCMP_SYS(setxattr),     SCMP_SYS(lsetxattr),    SCMP_SYS(fsetxattr),
    SCMP_SYS(removexattr), SCMP_SYS(lremovexattr), SCMP_SYS(fremovexattr), CALL_SETXATTRAT,
    CALL_REMOVEXATTRAT,    CALL_FILE_SETATTR,      SCMP_SYS(connect),      SCMP_SYS(keyctl),
    SCMP_SYS(add_key),     SCMP_SYS(request_key),  SCMP_SYS(shmat),        SCMP_SYS(shmctl),
    SCMP_SYS(msgsnd),      SCMP_SYS(msgrcv),       SCMP_SYS(msgctl),
};

/* A filter cannot see what these are asked to do. Their users fall back on older calls. */
static const int absent[] = {SCMP_SYS(openat2), SCMP_SYS(io_uring_setup)};

struct filter {
    scmp_filter_ctx context;
    int result;
};

static void fail_calls(struct filter *filter, const int *calls, size_t count, unsigned code)
{
    for (size_t i = 0; i < count && filter->result == 0; i++)
        filter->result = seccomp_rule_add(filter->context, SCMP_ACT_ERRNO(code), calls[i], 0);
}

static void refuse_if(struct filter *filter, int call, struct scmp_arg_cmp condition)
{
    if (filter->result == 0)
        filter->result =
            seccomp_rule_add(filter->context, SCMP_ACT_ERRNO(EACCES), call, 1, condition);
}

/* Before Linux 6.2, Landlock lets O_TRUNC through with the two modes that do not write. */
static void refuse_truncating(struct filter *filter, int call, unsigned flags)
{
    const scmp_datum_t mask = O_TRUNC | O_ACCMODE;
    refuse_if(filter, call, SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, mask, O_TRUNC | O_RDONLY));
    refuse_if(filter, call, SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, mask, O_TRUNC | O_ACCMODE));
}

static void refuse_unix_type(struct filter *filter, int call, int type)
{
    if (filter->result == 0)
        filter->result = seccomp_rule_add(
            filter->context, SCMP_ACT_ERRNO(EACCES), call, 2, SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0),
            SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, (scmp_datum_t)type));
}

/* Drivers ask the kernel over netlink, and NVIDIA's listens on a Unix socket. The kinds of that
 * which can send without connect are refused. */
static void refuse_sockets(struct filter *filter, int call)
{
    for (scmp_datum_t family = AF_UNIX + 1; family < AF_NETLINK; family++)
        refuse_if(filter, call, SCMP_A0(SCMP_CMP_EQ, family, 0));
    refuse_if(filter, call, SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0));
    refuse_unix_type(filter, call, SOCK_DGRAM);
    refuse_unix_type(filter, call, SOCK_RAW);
}

bool syscalls_can_be_filtered(void)
{
    return seccomp_api_get() >= 2;
}

int syscalls_filter(void)
{
    struct filter filter = {seccomp_init(SCMP_ACT_ALLOW), 0};
    if (!filter.context)
        return -ENOMEM;
    /* Older kernels would otherwise slow a CPU driver's kernels with a Spectre mitigation. */
    seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_SSB, 1);
    fail_calls(&filter, ignored, ARRAY_SIZE(ignored), 0);
    fail_calls(&filter, refused, ARRAY_SIZE(refused), EACCES);
    fail_calls(&filter, absent, ARRAY_SIZE(absent), ENOSYS);
    refuse_truncating(&filter, SCMP_SYS(open), 1);
    refuse_truncating(&filter, SCMP_SYS(openat), 2);
    refuse_sockets(&filter, SCMP_SYS(socket));
    refuse_sockets(&filter, SCMP_SYS(socketpair));
    int result = filter.result < 0 ? filter.result : seccomp_load(filter.context);
    seccomp_release(filter.context);
    return result;
}
