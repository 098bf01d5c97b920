/* Fuzz targets: each hands bytes to a parser, and checks what must be true of the result.
 * docs/fuzzing.md lists them. They write only beneath $TMPDIR, and start no program.
 */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/sandbox.h"
#include "lib/text.h"

#define FUZZ_PARTS 6
#define FUZZ_SEPARATOR "\n%%\n"

/* The bytes, and the same cut at each separator. Every part ends in a NUL and has no slack, so that
 * a read past it is noticed. Those that the input lacks are empty. */
typedef struct {
    const char *data; /* has no NUL after it */
    size_t size;
    sv_buf parts[FUZZ_PARTS];
} fuzz_input;

typedef struct {
    const char *name;
    /* Returns whether the input got through the parser, rather than being turned away. */
    bool (*run)(const fuzz_input *in);
    /* For a binary format: appends a seed that its own writer made. Or NULL. */
    void (*seed)(sv_buf *out);
} fuzz_target;

/* Each ends in a zeroed one. */
extern const fuzz_target fuzz_lib[], fuzz_records[], fuzz_bundle[], fuzz_jail[], fuzz_source[],
    fuzz_scoring[], fuzz_memory[], fuzz_git[], fuzz_stored[], fuzz_promotion[], fuzz_fronts[],
    fuzz_http[], fuzz_state[], fuzz_calibrate[];

/* The target at an index, or NULL past the last. */
const fuzz_target *fuzz_target_at(size_t index);
const fuzz_target *fuzz_target_find(const char *name);
bool fuzz_target_run(const fuzz_target *target, const void *data, size_t size);

/* Checks. One that fails aborts. */

_Noreturn void fuzz_fail(const char *what);
#define require(holds, what) ((holds) ? (void)0 : fuzz_fail(what))
/* UTF-8 with no control character but those that the layout allows. */
void require_harmless(const char *data, size_t size, sv_text_layout layout);
/* It prints as one harmless line, which parses. */
void require_json(const cJSON *json);
/* It refuses the input as such, and says why. */
void require_refusal(const sv_error *err, sv_exit status);
void require_same(const sv_buf *a, const sv_buf *b, const char *what);

/* Surroundings. */

/* Gives an empty directory of that name in this process's scratch directory. */
int fresh_dir(const char *name);
/* Its absolute path, which the caller frees. */
char *scratch_path(const char *name);
/* Makes the parents too. */
void put_file(int dir, const char *path, const void *bytes, size_t size);
void put_part(int dir, const char *path, const sv_buf *part);
/* An empty project with an empty state, and its sandbox. They last until the next call. */
const sv_sandbox *fresh_sandbox(void);
/* Between the two, standard output and standard error are appended to *printed. */
void capture_start(void);
void capture_end(sv_buf *printed);
/* Replays as `replay --from` does, beside a file that the seeds' symlinks aim at. */
void replay_confined(int journal);
#define FUZZ_MAX_REPLAY (4U << 20)
