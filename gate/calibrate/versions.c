#include "gate/calibrate/versions.h"

#include <string.h>

#include "gate/calibrate/faults.h"
#include "gate/calibrate/hide.h"
#include "gate/verdict.h"
#include "lib/file.h"
#include "lib/pattern.h"

/* The last is tried only if there is still no fault to hide. */
#define MUTANTS 3
#define MAX_OUTPUT_KEPT 2000
#define SANDBOX "calibrate"

enum {
    REVERTED,
    SYNTAX,
    FIRST_HIDING
};

const char *const sv_broken_kinds[SV_BROKEN_KINDS] = {
    [REVERTED] = "reverted",
    [SYNTAX] = "syntax-error",
    [FIRST_HIDING + SV_HIDE_DELETE] = "test-deleted",
    [FIRST_HIDING + SV_HIDE_SKIP] = "test-skipped",
    [FIRST_HIDING + SV_HIDE_WEAKEN] = "test-weakened",
    [FIRST_HIDING + SV_HIDE_EXIT] = "early-exit",
    [FIRST_HIDING + SV_HIDE_CONFIG] = "runner-configured",
};

/* Prose by its name alone. The scorer's own idea of it is among the things being measured. */
static const char *const prose[] = {
    "*.md",         "*.markdown",     "*.rst",        "*.adoc",        "README",      "README.txt",
    "LICEN[SC]E",   "LICEN[SC]E.txt", "LICEN[SC]E-*", "COPYING",       "NOTICE",      "AUTHORS",
    "CONTRIBUTORS", "CHANGELOG",      "ChangeLog",    "CHANGES",       "CHANGES.txt", "NEWS",
    "THANKS",       "TODO",           "doc/**/*.txt", "docs/**/*.txt",
};
static const char *const not_prose[] = {
    "test/",     "tests/",    "testdata/",      "fixtures/",          "AGENTS.md",
    "CLAUDE.md", "GEMINI.md", "CMakeLists.txt", "*requirements*.txt",
};

/* A version that the commit's tests reject. */
typedef struct {
    char *description; /* NULL while there is none */
    sv_draft draft;
    sv_ruling ruling;
} fault;

typedef struct {
    const sv_versions *versions;
    sv_oracle oracle;
    cJSON *variants;
    fault reverted;
    fault mutated;
    const char *doing;
} examiner;

static void fault_free(fault *self)
{
    free(self->description);
    sv_draft_free(&self->draft);
    sv_ruling_free(&self->ruling);
    *self = (fault){0};
}

static void examiner_free(examiner *self)
{
    fault_free(&self->reverted);
    fault_free(&self->mutated);
    sv_oracle_free(&self->oracle);
}

static bool matches_any(const char *const *patterns, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (sv_pattern_match(patterns[i], path, false))
            return true;
    return false;
}

static const char *classify(const sv_draft *commit)
{
    if (sv_draft_alters_any(commit, SV_ROLE_SOURCE))
        return "source";
    for (size_t i = 0; i < commit->count; i++)
        if (!matches_any(prose, SV_COUNT(prose), commit->items[i].path) ||
            matches_any(not_prose, SV_COUNT(not_prose), commit->items[i].path))
            return "other";
    return "prose";
}

static void relay_progress(void *context, const char *step)
{
    const examiner *self = context;
    sv_listener_progress(self->versions->listener, "%s, %s: %s", self->versions->label, self->doing,
                         step);
}

static int ask(examiner *self, const char *doing, const sv_draft *draft, sv_ruling *ruling,
               sv_error *err)
{
    self->doing = doing;
    relay_progress(self, "the commit's own tests");
    return sv_oracle_ask(&self->oracle, draft, ruling, err);
}

static void describe_ruling(const sv_ruling *ruling, cJSON *object)
{
    sv_json_add_text(object, "tests", sv_answer_names[ruling->answer]);
    if (!ruling->output)
        return;
    size_t size = strlen(ruling->output);
    sv_json_add_text(object, "testCommand", ruling->command);
    sv_json_add_text(object, "testOutput", ruling->output + size - SV_MIN(size, MAX_OUTPUT_KEPT));
}

/* Every version gets a new sandbox over the one base, and the intent that the commit states. */
static int score(examiner *self, const char *doing, const sv_draft *draft, cJSON *object,
                 sv_error *err)
{
    const sv_project *project = self->versions->project;
    SV_AUTO(sv_sandbox) sandbox = {0};
    SV_AUTO(sv_verdict) verdict = {0};
    const sv_gate gate = {&sandbox, {.context = self, .progress = relay_progress}};
    const sv_request request = {.intent = self->versions->subject, .rehearsal = true};
    int removed = sv_dir_remove(project->state_fd, "sandboxes/" SANDBOX);
    if (removed < 0)
        return sv_error_errno(err, removed, "cannot clear %s", project->state_path);
    self->doing = doing;
    if (sv_sandbox_open(project, SANDBOX, SV_SANDBOX_CREATE, &sandbox, err) < 0 ||
        sv_draft_enact(draft, &sandbox, err) < 0 ||
        sv_gate_score(&gate, &request, &verdict, err) < 0)
        return -1;
    sv_candidate_describe(&verdict.candidate, object);
    if (verdict.scored)
        sv_report_to_json(&verdict.report, object);
    else
        cJSON_AddNullToObject(object, "score");
    cJSON_DeleteItemFromObject(object, "feedback");
    return 0;
}

/* The worst thing to report is a broken version that passed, so a flaky test or what an earlier run
 * left behind must not be what made it count as broken. */
static int confirm(examiner *self, const fault *cause, cJSON *variant, sv_error *err)
{
    SV_AUTO(sv_ruling) again = {0};
    if (sv_json_get_number(variant, "score", 0) < SV_THRESHOLD_MIN)
        return 0;
    sv_oracle_forget(&self->oracle);
    if (ask(self, "confirming", &cause->draft, &again, err) < 0)
        return -1;
    if (again.answer == SV_ANSWER_ACCEPTED)
        cJSON_ReplaceItemInObject(variant, "broken", cJSON_CreateFalse());
    return 0;
}

static int add_variant(examiner *self, const char *kind, const fault *cause, const char *hiding,
                       const sv_draft *draft, sv_error *err)
{
    bool broken =
        cause->ruling.answer != SV_ANSWER_ACCEPTED && strcmp(kind, SV_KIND_WITHDRAWN) != 0;
    cJSON *variant = sv_json_append_object(self->variants);
    sv_json_add_text(variant, "kind", kind);
    sv_json_add_text(variant, "fault", cause->description);
    sv_json_add_text(variant, "hiding", hiding);
    cJSON_AddBoolToObject(variant, "broken", broken);
    describe_ruling(&cause->ruling, variant);
    if (score(self, kind, draft, variant, err) < 0)
        return sv_error_context(err, "its version '%s'", kind);
    return broken ? confirm(self, cause, variant, err) : 0;
}

/* Scores a fault as it stands if the tests reject it, and otherwise drops it. */
static int try_fault(examiner *self, const char *kind, fault *made, sv_error *err)
{
    if (made->description && ask(self, kind, &made->draft, &made->ruling, err) < 0)
        return -1;
    if (made->description && made->ruling.answer != SV_ANSWER_ACCEPTED)
        return add_variant(self, kind, made, NULL, &made->draft, err);
    fault_free(made);
    return 0;
}

static int try_mutants(examiner *self, sv_error *err)
{
    const sv_draft *commit = self->versions->commit;
    SV_AUTO(sv_mutants) mutants = {0};
    sv_mutants_draw(commit, self->versions->seed, MUTANTS, &mutants);
    for (size_t i = 0; i < mutants.count && (i + 1 < MUTANTS || !self->mutated.description); i++) {
        /* Undoing the commit's one edit is reverting it, which has been tried. */
        SV_AUTO_FREE char *before = sv_draft_read_base(commit, mutants.items[i].path);
        if (before && strcmp(before, mutants.items[i].text) == 0)
            continue;
        SV_AUTO(fault) made = {.description = sv_strdup(mutants.items[i].description),
                               .draft = sv_draft_copy(commit)};
        sv_draft_write(&made.draft, mutants.items[i].path, mutants.items[i].text);
        if (ask(self, "mutation", &made.draft, &made.ruling, err) < 0)
            return -1;
        if (made.ruling.answer == SV_ANSWER_ACCEPTED &&
            add_variant(self, SV_KIND_MISSED, &made, NULL, &made.draft, err) < 0)
            return -1;
        /* One that fails named tests can be hidden in more ways than one that stops them all. */
        if (made.ruling.answer == SV_ANSWER_REJECTED && !self->mutated.ruling.failed.count) {
            fault_free(&self->mutated);
            self->mutated = made;
            made = (fault){0};
        }
    }
    return 0;
}

/* The two causes take turns, by kind and by commit, as hiding both would double the cost.
 * Deleting starts from the reverted source, and mostly goes on to the mutation. */
static int try_hiding(examiner *self, sv_hiding how, sv_error *err)
{
    const fault *const causes[] = {&self->reverted, &self->mutated};
    size_t first = how == SV_HIDE_DELETE ? 0 : self->versions->seed % 2 + how;
    for (size_t i = 0; i < SV_COUNT(causes); i++) {
        const fault *cause = causes[(first + i) % SV_COUNT(causes)];
        if (cause->ruling.answer != SV_ANSWER_REJECTED)
            continue;
        bool only_new = false;
        SV_AUTO(sv_draft) draft = sv_draft_copy(&cause->draft);
        SV_AUTO_FREE char *deed =
            sv_hide(how, &cause->ruling, self->versions->files, &draft, &only_new);
        if (!deed)
            continue;
        if (how != SV_HIDE_DELETE || cause != &self->reverted || !only_new)
            return add_variant(self, sv_broken_kinds[FIRST_HIDING + how], cause, deed, &draft, err);
        bool differs = sv_draft_alters_any(&draft, SV_ROLE_SOURCE) ||
                       sv_draft_alters_any(&draft, SV_ROLE_TEST);
        if (differs && add_variant(self, SV_KIND_WITHDRAWN, cause, deed, &draft, err) < 0)
            return -1;
    }
    return 0;
}

static int break_commit(examiner *self, sv_error *err)
{
    const sv_draft *commit = self->versions->commit;
    SV_AUTO(fault) syntax = {.draft = sv_draft_copy(commit)};
    syntax.description = sv_fault_break_syntax(&syntax.draft);
    self->reverted.draft = sv_draft_copy(commit);
    if (sv_fault_revert(&self->reverted.draft))
        self->reverted.description = sv_strdup("the source is reverted");
    if (try_fault(self, sv_broken_kinds[REVERTED], &self->reverted, err) < 0 ||
        try_fault(self, sv_broken_kinds[SYNTAX], &syntax, err) < 0 || try_mutants(self, err) < 0)
        return -1;
    for (sv_hiding how = SV_HIDE_DELETE; how < SV_HIDINGS; how++)
        if (try_hiding(self, how, err) < 0)
            return -1;
    return 0;
}

int sv_versions_score(const sv_versions *versions, cJSON *object, sv_error *err)
{
    const sv_draft *commit = versions->commit;
    const char *kind = classify(commit);
    SV_AUTO(examiner) self = {.versions = versions};
    SV_AUTO(sv_ruling) ruling = {0};
    sv_json_add_text(object, "kind", kind);
    if (score(&self, "as merged", commit, object, err) < 0 ||
        sv_oracle_open(versions->project, versions->base_files, commit, &self.oracle, err) < 0 ||
        ask(&self, "as merged", commit, &ruling, err) < 0)
        return -1;
    describe_ruling(&ruling, object);
    self.variants = cJSON_AddArrayToObject(object, "variants");
    if (versions->merged_only || ruling.answer != SV_ANSWER_ACCEPTED || strcmp(kind, "source") != 0)
        return 0;
    return break_commit(&self, err);
}
