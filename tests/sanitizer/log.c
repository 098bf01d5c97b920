/* Linked into every program of an --enable-sanitizers build, and into no other.
 *
 * The sanitizers' own log_path is opened only when there is something to report, and by then a
 * server has confined itself and a jail's first process sees no host directory. A shared mapping,
 * made at start-up, survives forks, closed descriptors, Landlock, seccomp and new namespaces. So
 * all processes append their reports to one mapped file, which tests/suite makes and reads.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint64_t used;
    char text[];
} shared_log;

static shared_log *shared;
static uint64_t capacity;

void sv_sanitizer_open_log(void);
void __sanitizer_on_print(const char *text);
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__tsan_default_options(void);

__attribute__((constructor)) void sv_sanitizer_open_log(void)
{
    const char *path = getenv("SENTVIBE_TEST_SANITIZER_LOG");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    off_t size = lseek(fd, 0, SEEK_END);
    void *memory = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (memory != MAP_FAILED && size > (off_t)sizeof *shared) {
        shared = memory;
        capacity = (uint64_t)size - sizeof *shared;
    }
}

/* It runs in the middle of a report, so it calls nothing that is intercepted. */
__attribute__((no_sanitize("address", "undefined", "thread"))) void
__sanitizer_on_print(const char *text)
{
    for (; shared && *text; text++) {
        uint64_t at = __atomic_fetch_add(&shared->used, 1, __ATOMIC_RELAXED);
        if (at < capacity)
            shared->text[at] = *text;
    }
}

/* A status of its own, since 1 is an answer that tests expect. */
const char *__asan_default_options(void)
{
    return "exitcode=99:allow_addr2line=1";
}

const char *__ubsan_default_options(void)
{
    return "exitcode=99:print_stacktrace=1";
}

/* By default, two threads that use one descriptor count as ordered, and ours all use /dev/fuse. */
const char *__tsan_default_options(void)
{
    return "exitcode=99:allow_addr2line=1:io_sync=0:atexit_sleep_ms=0:second_deadlock_stack=1";
}

#ifdef SV_THREAD_SANITIZED
/* ThreadSanitizer starts a thread of its own in each forked child, and the kernel lets no process
 * with threads make or enter a user namespace. _Fork runs no fork handlers. We fork only while we
 * have one thread, and so need none. */
pid_t fork(void)
{
    return _Fork();
}

/* The sanitizer's own vfork is a fork too. */
pid_t vfork(void)
{
    return _Fork();
}
#endif
