/* All targets in one libFuzzer program. $FUZZ_TARGET names one; without it, they are listed.
 * If it makes a seed of its own, that is written to the file $FUZZ_SEED.
 */
#include <sanitizer/common_interface_defs.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *target;
static size_t through;

static void tell_reach(void)
{
    fprintf(stderr, "%zu got through\n", through);
}

static void write_seed(const char *path)
{
    SV_AUTO(sv_buf) seed = {0};
    target->seed(&seed);
    SV_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    require(sv_fd_write(fd, seed.data, seed.size) == 0, "the seed is written");
}

int LLVMFuzzerInitialize(SV_UNUSED int *argc, SV_UNUSED char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");
    const char *seed = getenv("FUZZ_SEED");
    if (!name) {
        for (size_t i = 0; fuzz_target_at(i); i++)
            puts(fuzz_target_at(i)->name);
        exit(0);
    }
    target = fuzz_target_find(name);
    require(target, "FUZZ_TARGET names a target");
    /* Some targets capture standard error. */
    __sanitizer_set_report_fd((void *)(intptr_t)dup(STDERR_FILENO)); /* NOLINT */
    if (seed && target->seed)
        write_seed(seed);
    return atexit(tell_reach);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    through += fuzz_target_run(target, data, size);
    return 0;
}
