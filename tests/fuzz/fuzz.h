/* What the libFuzzer targets share. .ci/fuzz runs them where only $TMPDIR can be written. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "journal/bundle/bundle.h"
#include "lib/file.h"
#include "lib/path.h"

#define FUZZ_MAX_SIZE (4 * SV_BUNDLE_MIB)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "not true: %s\n", what);
    abort();
}

/* Gives an empty directory of that name in this process's scratch directory. */
static inline int fresh_dir(const char *name)
{
    static sv_tempdir scratch;
    sv_error err;
    require(scratch.keeper || sv_tempdir_make(&scratch, &err) == 0, "there is scratch space");
    require(sv_dir_remove(scratch.fd, name) == 0 && mkdirat(scratch.fd, name, 0700) == 0,
            "the directory is new");
    return sv_path_open(scratch.fd, name, O_RDONLY | O_DIRECTORY, 0);
}

static inline void put_file(int dir, const char *name, const void *bytes, size_t size)
{
    require(sv_file_replace(dir, name, bytes, size, 0600, SV_FILE_ATOMIC) == 0, "it is written");
}

/* Replays as `replay --from` does, beside a file that the seeds' symlinks aim at. */
static inline void replay_confined(int journal)
{
    sv_error err;
    if (sv_bundle_weigh_replay(journal, SV_JOURNAL_END, FUZZ_MAX_SIZE, &err) < 0)
        return;
    SV_AUTO_CLOSE int box = fresh_dir("box");
    put_file(box, "victim", "safe", 4);
    require(mkdirat(box, "out", 0700) == 0, "the target is made");
    SV_AUTO_CLOSE int out = sv_path_open(box, "out", O_RDONLY | O_DIRECTORY, 0);
    sv_audit_replayed replayed;
    sv_audit_replay(journal, ".", SV_JOURNAL_END, out, &replayed, &err);
    sv_strings_free(&replayed.skipped);
    sv_strings_free(&replayed.pruned);

    struct stat st;
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO(sv_buf) text = {0};
    require(fstat(box, &st) == 0 && st.st_mode == (S_IFDIR | 0700) &&
                sv_dir_list(box, "", &names) == 0 && names.count == 2 &&
                sv_path_stat(box, "victim", &st) == 0 && st.st_mode == (S_IFREG | 0600) &&
                st.st_nlink == 1 && sv_file_read(box, "victim", 4, &text) == 0 &&
                strcmp(sv_buf_text(&text), "safe") == 0,
            "nothing outside the target changed");
}
