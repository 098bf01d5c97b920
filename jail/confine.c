/* User namespaces and privileges. */
#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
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

int sv_confine_refused(int errnum, const char *step, sv_error *err)
{
    return sv_obstacle_explain(errnum, step, err);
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
    return result < 0 ? sv_confine_refused(-result, "set up a user namespace", err) : 0;
}

/* The mounts belong to the first user namespace. From the second they cannot be changed, and any
 * copy of them comes locked together. */
static int leave_mounts_behind(const sv_inside *inside, sv_error *err)
{
    if (unshare(CLONE_NEWUSER) < 0)
        return sv_confine_refused(errno, "create the jail's second user namespace", err);
    return sv_confine_map_ids(inside, err);
}

/* Without CAP_SETFCAP the kernel lets nobody map uid 0, so root's agent could not start a sandbox
 * of its own. It counts in this namespace only, and only for files that the jail can write. */
static int drop_capabilities(const sv_inside *inside, sv_error *err)
{
    bool root = inside->uid == 0;
    for (int number = 0; prctl(PR_CAPBSET_READ, number) >= 0; number++)
        if (!(root && number == CAP_SETFCAP) && prctl(PR_CAPBSET_DROP, number) < 0)
            return sv_error_errno(err, errno, "cannot drop capabilities");
    uint32_t kept = root ? 1U << CAP_SETFCAP : 0;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {{.effective = kept, .permitted = kept}};
    if (syscall(SYS_capset, &header, sets) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return sv_error_errno(err, errno, "cannot drop capabilities");
    return 0;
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
