#include "jail/strict/meter.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/proc.h"
#include "lib/text.h"

/* The filter keeps both at the kernel's defaults. A socket can pass its own by one packet. */
#define PIPE_PAGES 16
#define SOCKET_BYTES (416U << 10)
/* About what the kernel keeps for one mapping, one lock or one entry of an epoll set. */
#define RECORD_BYTES 256
#define MAX_PROC_FILE (1U << 20)

/* Something that several processes can hold, and that counts once. */
typedef struct {
    uint64_t inode;
    uint64_t size;
} object;

typedef struct {
    object *items;
    size_t count;
} objects;

typedef struct {
    pid_t task; /* one that lives: a process's first thread can end before the others */
    pid_t process;
    uint64_t pages; /* anonymous, with those that it shares since a fork */
} holder;

typedef struct {
    uint64_t limit;
    holder *holders;
    size_t count;
    objects buffers;
    objects shares;
    uint64_t kernel; /* page tables and other records */
} survey;

static void survey_free(survey *seen)
{
    free(seen->holders);
    free(seen->buffers.items);
    free(seen->shares.items);
}

static void read_proc(pid_t task, const char *name, sv_buf *text)
{
    SV_AUTO_FREE char *path = sv_format("/proc/%d/%s", (int)task, name);
    (void)sv_file_read_any(AT_FDCWD, path, MAX_PROC_FILE, text);
}

static uint64_t bytes_at(const sv_buf *text, const char *label)
{
    return sv_proc_number(sv_buf_text(text), label) << 10;
}

static int compare_objects(const void *left, const void *right)
{
    const object *a = left;
    const object *b = right;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static uint64_t sum_distinct(objects *list)
{
    uint64_t sum = 0;
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_objects);
    for (size_t i = 0; i < list->count; i++)
        if (i == 0 || list->items[i].inode != list->items[i - 1].inode)
            sum += list->items[i].size;
    return sum;
}

/* For the lists in /proc that a program can make as long as it likes. */
static void each_line(survey *seen, const char *path, void (*visit)(survey *, const char *line))
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    SV_AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (seen->kernel <= seen->limit && getline(&line, &capacity, file) > 0)
        visit(seen, line);
    (void)fclose(file);
}

static void add_record(survey *seen, const char *line)
{
    if (sv_text_starts(line, "tfd:") || sv_text_starts(line, "lock:"))
        seen->kernel += RECORD_BYTES;
}

static void add_mapping(survey *seen, const char *line)
{
    seen->kernel += RECORD_BYTES;
    uint64_t inode = sv_proc_shared_inode(line);
    if (inode)
        *SV_APPEND(seen->shares.items, seen->shares.count) = (object){inode, 1};
}

typedef struct {
    survey *seen;
    pid_t task;
    int directory;
} listing;

static void add_descriptor(void *context, const char *name, SV_UNUSED unsigned type)
{
    const listing *at = context;
    objects *buffers = &at->seen->buffers;
    struct stat st;
    if (fstatat(at->directory, name, &st, 0) < 0)
        return;
    if (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode)) {
        uint64_t size = S_ISSOCK(st.st_mode) ? SOCKET_BYTES : PIPE_PAGES * (uint64_t)getpagesize();
        *SV_APPEND(buffers->items, buffers->count) = (object){st.st_ino ^ st.st_dev << 32, size};
        return;
    }
    SV_AUTO_FREE char *path = sv_format("/proc/%d/fdinfo/%s", (int)at->task, name);
    each_line(at->seen, path, add_record);
}

static void add_descriptors(survey *seen, pid_t task)
{
    SV_AUTO_FREE char *path = sv_format("/proc/%d/fd", (int)task);
    SV_AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0) {
        (void)sv_dir_read(directory, add_descriptor, &(listing){seen, task, directory});
        return;
    }
    /* Unless it has just ended, it runs a program that it may not read, which hides them. */
    SV_AUTO(sv_buf) status = {0};
    read_proc(task, "status", &status);
    if (bytes_at(&status, "VmSize"))
        seen->kernel += sv_proc_number(sv_buf_text(&status), "FDSize") * SOCKET_BYTES;
}

static bool has_process(const survey *seen, pid_t process)
{
    for (size_t i = 0; i < seen->count; i++)
        if (seen->holders[i].process == process)
            return true;
    return false;
}

/* As the child of a vfork does. On a kernel that cannot tell, the memory counts for both. */
static bool borrows_memory(const survey *seen, pid_t task)
{
    for (size_t i = 0; i < seen->count; i++)
        if (syscall(SYS_kcmp, seen->holders[i].task, task, KCMP_VM, 0, 0) == 0)
            return true;
    return false;
}

static void add_task(survey *seen, sv_task *task)
{
    if (has_process(seen, task->process))
        return;
    SV_AUTO(sv_buf) status = {0};
    bool borrows = borrows_memory(seen, task->id);
    read_proc(task->id, "status", &status);
    task->process = (pid_t)sv_proc_number(sv_buf_text(&status), "Tgid");
    if (!bytes_at(&status, "VmSize") || has_process(seen, task->process))
        return;
    holder *found = SV_APPEND(seen->holders, seen->count);
    *found = (holder){.task = task->id, .process = task->process};
    add_descriptors(seen, task->id);
    if (borrows)
        return;
    found->pages = bytes_at(&status, "RssAnon") + bytes_at(&status, "VmSwap");
    seen->kernel += bytes_at(&status, "VmPTE");
    SV_AUTO_FREE char *maps = sv_format("/proc/%d/maps", (int)task->id);
    each_line(seen, maps, add_mapping);
}

/* Which of the announced mappings are left is not known, so the largest stand for them. */
static uint64_t shared_bytes(const sv_meter *meter, survey *seen)
{
    uint64_t sum = 0;
    uint64_t left = sum_distinct(&seen->shares);
    for (size_t i = 0; meter->share_count && i < left; i++)
        sum += meter->shares[SV_MIN(i, meter->share_count - 1)];
    return sum;
}

/* Divides each page among those that share it, which takes a walk through their page tables. */
static uint64_t divided_pages(const survey *seen)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < seen->count; i++) {
        SV_AUTO(sv_buf) text = {0};
        if (seen->holders[i].pages)
            read_proc(seen->holders[i].task, "smaps_rollup", &text);
        sum += bytes_at(&text, "Pss_Anon") + bytes_at(&text, "SwapPss");
    }
    return sum;
}

static uint64_t measure(const sv_meter *meter, sv_task *tasks, size_t count)
{
    SV_AUTO(survey) seen = {.limit = meter->limit};
    for (size_t i = 0; i < count; i++)
        add_task(&seen, &tasks[i]);
    uint64_t rest = seen.kernel + sum_distinct(&seen.buffers) + shared_bytes(meter, &seen);
    uint64_t pages = 0;
    uint64_t largest = 0;
    for (size_t i = 0; i < seen.count; i++) {
        pages += seen.holders[i].pages;
        largest = SV_MAX(largest, seen.holders[i].pages);
    }
    if (pages == largest || rest + pages <= meter->peak || rest + largest > meter->limit)
        return rest + largest;
    uint64_t divided = divided_pages(&seen);
    return rest + SV_MAX(largest, divided);
}

void sv_meter_look(sv_meter *meter, sv_task *tasks, size_t count)
{
    uint64_t held = measure(meter, tasks, count);
    /* Pages count twice if a process lets go of them in the middle of a look. */
    if (held > meter->limit && count > 1)
        held = measure(meter, tasks, count);
    meter->peak = SV_MAX(meter->peak, held);
}

/* Unlike the peak that wait4 reports, this one starts afresh at exec. */
void sv_meter_look_back(sv_meter *meter, pid_t task)
{
    SV_AUTO(sv_buf) status = {0};
    read_proc(task, "status", &status);
    uint64_t most = bytes_at(&status, "VmHWM");
    uint64_t files = bytes_at(&status, "RssFile") + bytes_at(&status, "RssShmem");
    if (most > files)
        meter->peak = SV_MAX(meter->peak, most - files);
}

void sv_meter_note_share(sv_meter *meter, uint64_t size)
{
    uint64_t page = (uint64_t)getpagesize();
    size = (SV_MIN(size, meter->limit + 1) + page - 1) / page * page;
    meter->peak = SV_MAX(meter->peak, size);
    if (meter->share_count < SV_METER_SHARES)
        meter->share_count++;
    for (size_t i = 0; i < meter->share_count; i++) {
        uint64_t smaller = SV_MIN(size, meter->shares[i]);
        meter->shares[i] = SV_MAX(size, meter->shares[i]);
        size = smaller;
    }
}
