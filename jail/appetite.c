#include "jail/appetite.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/proc.h"

#define MAX_PROCESSES 4096
/* It counts threads, and before Linux 5.14 all the user's. */
#define BACKSTOP_TASKS 16384
#define MAX_PROC_FILE 16384
/* A look at more files than this would cost more than the job. */
#define MAX_STORE_FILES 4096

/* Each is a tmpfs in the jail, and so is memory. */
static const char *const in_memory[] = {"tmp", "var/tmp", "run", "dev", "dev/shm"};

static uint64_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void sv_appetite_curb(pid_t init)
{
    SV_AUTO_FREE char *path = sv_format("/proc/%d/oom_score_adj", (int)init);
    (void)sv_file_write_control(path, "1000");
    rlim_t tasks = SV_MIN(limit_of(RLIMIT_NPROC), BACKSTOP_TASKS);
    prlimit(init, RLIMIT_NPROC, &(struct rlimit){tasks, tasks}, NULL);
}

/* Its resident pages that no file backs. */
static uint64_t memory_of(int proc, const char *pid)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_FREE char *path = sv_path_join(pid, "statm");
    (void)sv_file_read_any(proc, path, MAX_PROC_FILE, &text);
    return sv_proc_private_pages(sv_buf_text(&text)) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t memory_available(void)
{
    SV_AUTO(sv_buf) text = {0};
    (void)sv_file_read_any(AT_FDCWD, "/proc/meminfo", MAX_PROC_FILE, &text);
    uint64_t available = sv_proc_number(sv_buf_text(&text), "MemAvailable");
    /* Zero is for a kernel that does not say, and for one that has nothing left. */
    return available || strstr(sv_buf_text(&text), "MemAvailable") ? available << 10 : UINT64_MAX;
}

static uint64_t scratch_used(int root)
{
    uint64_t used = 0;
    for (size_t i = 0; i < SV_COUNT(in_memory); i++) {
        struct statvfs fs;
        SV_AUTO_CLOSE int fd = sv_path_open(root, in_memory[i], O_PATH | O_DIRECTORY, 0);
        if (fd >= 0 && fstatvfs(fd, &fs) == 0 && !(fs.f_flag & ST_RDONLY))
            used += (uint64_t)(fs.f_blocks - fs.f_bfree) * fs.f_frsize;
    }
    return used;
}

static const char *excess_inside(pid_t init)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_FREE char *path = sv_format("/proc/%d/root", (int)init);
    SV_AUTO_CLOSE int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO_CLOSE int proc = root < 0 ? -1 : sv_path_open(root, "proc", O_PATH | O_DIRECTORY, 0);
    if (proc < 0 || sv_dir_list(proc, "", &names) < 0)
        return NULL;
    uint64_t most_processes = SV_MIN(limit_of(RLIMIT_NPROC) / 2, MAX_PROCESSES);
    uint64_t processes = 0;
    uint64_t memory = scratch_used(root);
    for (size_t i = 0; i < names.count; i++) {
        if (!isdigit((unsigned char)*names.items[i]))
            continue;
        if (++processes > most_processes)
            return "starting too many processes";
        memory += memory_of(proc, names.items[i]);
    }
    bool too_much = memory > limit_of(RLIMIT_RSS) || memory / 2 > memory_available();
    return too_much ? "taking too much memory" : NULL;
}

typedef struct {
    uint64_t bytes;
    size_t files;
} usage;

static int add_usage(void *context, const sv_walk_entry *entry)
{
    usage *total = context;
    total->bytes += (uint64_t)entry->st.st_blocks * 512;
    return ++total->files < MAX_STORE_FILES ? 0 : -E2BIG;
}

static bool fills_disk(const char *store)
{
    struct statvfs fs;
    usage total = {0};
    SV_AUTO_CLOSE int fd = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fstatvfs(fd, &fs) < 0 || fs.f_blocks == 0)
        return false;
    (void)sv_dir_walk(fd, "", add_usage, &total);
    return total.bytes > (uint64_t)fs.f_bavail * fs.f_frsize;
}

const char *sv_appetite_excess(pid_t init, const char *const *stores, size_t store_count)
{
    for (size_t i = 0; i < store_count; i++)
        if (stores[i] && fills_disk(stores[i]))
            return "filling the disk";
    return excess_inside(init);
}
