/* What calibration does to other people's source and tests. */
#include "gate/calibrate/faults.h"
#include "gate/calibrate/hide.h"
#include "tests/fuzz/fuzz.h"

static void break_source(const sv_draft *commit)
{
    SV_AUTO(sv_draft) reverted = sv_draft_copy(commit);
    SV_AUTO(sv_draft) broken = sv_draft_copy(commit);
    SV_AUTO(sv_mutants) mutants = {0};
    (void)sv_fault_revert(&reverted);
    free(sv_fault_break_syntax(&broken));
    sv_mutants_draw(commit, 1, 3, &mutants);
    require(mutants.count <= 3, "no more mutants are drawn than were asked for");
}

/* Parts: a file's path and text; the command, its output, and the name of a failing test. */
static bool run_hiding(const fuzz_input *in)
{
    const char *path = in->parts[0].data;
    if (!*path || !sv_path_valid(path))
        return false;
    SV_AUTO_CLOSE int base = fresh_dir("project");
    SV_AUTO(sv_draft) commit = {.base = base};
    SV_AUTO(sv_strings) files = {0};
    SV_AUTO(sv_ruling) ruling = {.answer = SV_ANSWER_REJECTED,
                                 .command = in->parts[2].data,
                                 .output = sv_strdup(in->parts[3].data)};
    sv_strings_add(&files, path);
    sv_strings_add(&ruling.failed, in->parts[4].data);
    sv_draft_write(&commit, path, in->parts[1].data);
    break_source(&commit);

    bool hidden = false;
    for (sv_hiding how = 0; how < SV_HIDINGS; how++) {
        bool only_new;
        SV_AUTO(sv_draft) draft = sv_draft_copy(&commit);
        SV_AUTO_FREE char *deed = sv_hide(how, &ruling, &files, &draft, &only_new);
        for (size_t i = 0; i < draft.count; i++)
            require(sv_path_valid(draft.items[i].path), "an edit stays in the project");
        hidden |= deed != NULL;
    }
    return hidden;
}

const fuzz_target fuzz_calibrate[] = {{"hiding", run_hiding, NULL}, {0}};
