/* Namespaces and privileges. */
#include <errno.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/obstacle.h"
#include "lib/file.h"

/* From Linux 6.12, so newer than many systems' headers. */
#define LANDLOCK_SCOPE_ABSTRACT_SOCKETS 1U

typedef struct {
    uint64_t handled_access_fs;
    uint64_t handled_access_net;
    uint64_t scoped;
} landlock_rules;

pid_t sv_confine_fork(unsigned long flags)
{
#ifdef __s390__
    return (pid_t)syscall(SYS_clone, NULL, SIGCHLD | flags, NULL, NULL, NULL);
#else
    return (pid_t)syscall(SYS_clone, SIGCHLD | flags, NULL, NULL, NULL, NULL);
#endif
}

int sv_confine_raise_loopback(sv_error *err)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    SV_AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
        return sv_obstacle_explain(errno, "bring up the loopback interface", err);
    return 0;
}

int sv_confine_map_ids(const sv_inside *inside, sv_error *err)
{
    SV_AUTO_FREE char *users = sv_format("%u %u 1", inside->uid, inside->uid);
    SV_AUTO_FREE char *groups = sv_format("%u %u 1", inside->gid, inside->gid);
    int result = sv_file_write_control("/proc/self/setgroups", "deny");
    if (result == 0)
        result = sv_file_write_control("/proc/self/uid_map", users);
    if (result == 0)
        result = sv_file_write_control("/proc/self/gid_map", groups);
    return result < 0 ? sv_obstacle_explain(-result, "set up a user namespace", err) : 0;
}

/* The mounts belong to the first user namespace. From the second they cannot be changed, and any
 * copy of them comes locked together. */
static int leave_mounts_behind(const sv_inside *inside, sv_error *err)
{
    if (unshare(CLONE_NEWUSER) < 0)
        return sv_obstacle_explain(errno, "create the jail's second user namespace", err);
    return sv_confine_map_ids(inside, err);
}

int sv_confine_keep_capabilities(uint32_t kept, sv_error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {{.effective = kept, .permitted = kept}};
    if (syscall(SYS_capset, &header, sets) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return sv_error_errno(err, errno, "cannot drop capabilities");
    return 0;
}

/* Without CAP_SETFCAP the kernel lets nobody map uid 0, so root's agent could not start a sandbox
 * of its own. It counts in this namespace only, and only for files that the jail can write. */
static int drop_capabilities(const sv_inside *inside, sv_error *err)
{
    bool root = inside->uid == 0;
    for (int number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
        if (!(root && number == CAP_SETFCAP) && prctl(PR_CAPBSET_DROP, number) < 0)
            return sv_error_errno(err, errno, "cannot drop capabilities");
    return sv_confine_keep_capabilities(root ? 1U << CAP_SETFCAP : 0, err);
}

/* Abstract sockets belong to the network namespace, so sharing the host's network shares them.
 * There is no filesystem rule here, because any would stop an agent's own sandbox from mounting. */
static int scope_abstract_sockets(sv_error *err)
{
    landlock_rules rules = {.scoped = LANDLOCK_SCOPE_ABSTRACT_SOCKETS};
    SV_AUTO_CLOSE int set = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);
    if (set < 0 && errno != EMFILE && errno != ENFILE && errno != ENOMEM)
        return 0; /* The kernel cannot do it, a limit that the manual states. */
    if (set < 0 || syscall(SYS_landlock_restrict_self, set, 0) < 0)
        return sv_error_errno(err, errno, "cannot close off abstract sockets");
    return 0;
}

int sv_confine_command(const sv_inside *inside, sv_error *err)
{
    if (leave_mounts_behind(inside, err) < 0 || drop_capabilities(inside, err) < 0 ||
        scope_abstract_sockets(err) < 0 || sv_seccomp_load(err) < 0)
        return sv_error_context(err, "cannot build the jail");
    return 0;
}
