#include "gate/judge.h"

#include <string.h>

#include "gate/base.h"
#include "gate/concerns.h"
#include "gate/merge.h"
#include "gate/notes.h"
#include "gate/repository.h"
#include "gate/resolve.h"
#include "gate/reviewer/reviewer.h"
#include "gate/server/control.h"
#include "gate/trial.h"
#include "lib/file.h"
#include "lib/text.h"
#include "scorer/cache/surroundings.h"
#include "scorer/evidence/catalog.h"
#include "scorer/memory/memory.h"

#define MAX_NOTE (SV_RECORD_MAX_SIZE / 2)

/* Everything but the two trees that can move a score. The project's own files are in it too, since
 * the base leaves them out when .sentvibe/ is ignored. */
static int hash_policy(const sv_verdict *verdict, const sv_config *config,
                       const sv_concerns *concerns, sv_hash *out)
{
    const sv_project *project = verdict->candidate.sandbox->project;
    struct stat st;
    int64_t since;
    sv_hash memory = {0};
    SV_AUTO_CLOSE int fd = sv_file_open(project->fd, SV_MEMORY_PATH, &st);
    SV_AUTO_FREE char *branch = sv_git_real_branch(project, &since);
    SV_AUTO_FREE char *intent =
        verdict->intent ? sv_text_to_utf8(verdict->intent, strlen(verdict->intent)) : NULL;
    int result = fd < 0 ? 0 : sv_hash_fd(fd, &memory);

    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, PACKAGE_STRING);
    sv_hasher_add(&hasher, config->hash.bytes, SV_HASH_SIZE);
    sv_hasher_add(&hasher, memory.bytes, SV_HASH_SIZE);
    sv_hasher_add_number(&hasher, (uint64_t)sv_history_last_refusal(project->state_fd));
    sv_hasher_add_text(&hasher, branch ? branch : "");
    sv_hasher_add_text(&hasher, intent ? intent : "");
    for (size_t i = 0; i < concerns->count; i++) {
        sv_hasher_add_text(&hasher, concerns->items[i].path ?: "");
        sv_hasher_add_text(&hasher, concerns->items[i].message);
    }
    *out = sv_hasher_finish(&hasher);
    return result;
}

static int bind_policy(const sv_verdict *verdict, const sv_config *config, sv_concerns *concerns,
                       sv_hash *out, sv_error *err)
{
    if (sv_concerns_find(&verdict->candidate, concerns, err) < 0 ||
        sv_resolve_add_concerns(&verdict->candidate, concerns, err) < 0)
        return -1;
    int result = hash_policy(verdict, config, concerns, out);
    return result < 0 ? sv_error_errno(err, result, "cannot read " SV_MEMORY_PATH) : 0;
}

static bool names_hash(const cJSON *note, const char *key, const sv_hash *hash)
{
    const char *text = sv_json_get_text(note, key);
    return text && strcmp(text, sv_hash_format(hash).text) == 0;
}

/* The latest verdict on this candidate, or NULL. */
static cJSON *find_note(const sv_candidate *candidate, uint64_t *seq)
{
    for (size_t i = 0; i < SV_NOTES_VERDICTS && candidate->notes->verdicts[i]; i++) {
        SV_AUTO_JSON cJSON *note = cJSON_Parse(candidate->notes->verdicts[i]);
        *seq = candidate->notes->verdict_seqs[i];
        if (names_hash(note, "candidate", &candidate->hash))
            return SV_STEAL(note);
    }
    return NULL;
}

/* Old failures were seen on both sides in one scoring, so they do not call for another. */
static bool checks_stand(const cJSON *note, const sv_verdict *verdict)
{
    const sv_report *report = &verdict->report;
    for (size_t i = 0; i < report->check_count; i++)
        if (report->checks[i].result != SV_RESULT_PASSED &&
            report->checks[i].result != SV_RESULT_ALREADY_FAILING)
            return false;
    return !report->check_count || names_hash(note, "surroundings", &verdict->surroundings);
}

static bool reuse_note(const cJSON *note, sv_reuse reuse, sv_verdict *verdict)
{
    sv_error ignored;
    if (!names_hash(note, "base", &verdict->base) || !names_hash(note, "policy", &verdict->policy))
        return false;
    if (sv_report_from_json(note, &verdict->report, &ignored) == 0 &&
        !sv_reviewer_failed(&verdict->report) &&
        (reuse == SV_REUSE_ANY || checks_stand(note, verdict)))
        return true;
    sv_report_free(&verdict->report);
    verdict->report = (sv_report){0};
    return false;
}

static bool shows_test_failure(const sv_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const sv_finding *finding = &report->findings[i];
        if ((finding->component == SV_COMPONENT_TESTS && finding->cap == SV_CAP_SANDBOX) ||
            strcmp(finding->rule, sv_evidence[SV_EVIDENCE_FLAKY_TEST].name) == 0)
            return true;
    }
    return false;
}

/* Submitting again is a retry too, unless something has changed that could explain the pass. The
 * policy is no such thing, since the agent states the intent. */
static void recall_failure(const cJSON *note, sv_verdict *verdict)
{
    sv_error ignored;
    SV_AUTO(sv_report) earlier = {0};
    sv_report *report = &verdict->report;
    if (report->score < SV_SCORE_REVIEWABLE || shows_test_failure(report) ||
        !names_hash(note, "walk", &verdict->walk) ||
        !names_hash(note, "surroundings", &verdict->surroundings) ||
        sv_report_from_json(note, &earlier, &ignored) < 0 || !shows_test_failure(&earlier))
        return;
    sv_report_add(report, &sv_evidence[SV_EVIDENCE_FLAKY_TEST], NULL, 0,
                  "the tests failed on this very change before, and nothing has changed since");
    sv_report_finish(report);
}

static int write_note(sv_verdict *verdict, sv_error *err)
{
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_json_add_text(note, "candidate", sv_hash_format(&verdict->candidate.hash).text);
    cJSON_AddNumberToObject(note, "journalSeq", (double)verdict->candidate.seq);
    sv_json_add_text(note, "base", sv_hash_format(&verdict->base).text);
    sv_json_add_text(note, "walk", sv_hash_format(&verdict->walk).text);
    sv_json_add_text(note, "policy", sv_hash_format(&verdict->policy).text);
    sv_json_add_text(note, "surroundings", sv_hash_format(&verdict->surroundings).text);
    sv_json_add_text(note, "intent", verdict->intent);
    cJSON_AddNumberToObject(note, "changeCount", (double)verdict->candidate.listed);
    sv_candidate_describe_changes(&verdict->candidate, note);
    sv_report_to_json(&verdict->report, note);
    SV_AUTO_FREE char *text = sv_json_print(note);
    if (strlen(text) > MAX_NOTE) {
        cJSON_DeleteItemFromObject(note, "changes");
        free(text);
        text = sv_json_print(note);
    }
    if (strlen(text) > MAX_NOTE) {
        /* The score stays on record, but without its findings it will not be reused. */
        cJSON_DeleteItemFromObject(note, "findings");
        cJSON_DeleteItemFromObject(note, "feedback");
        free(text);
        text = sv_json_print(note);
    }
    sv_edit edit = {.kind = SV_EDIT_NOTE, .op = SV_OP_VERDICT, .data = text, .size = strlen(text)};
    if (sv_control_edit(verdict->candidate.sandbox, &edit, 1, err) < 0)
        return sv_error_context(err, "cannot journal the verdict");
    verdict->note_seq = sv_notes_find_later(verdict->candidate.journal, text);
    return 0;
}

/* If no file at all has changed since the note, its base still stands. */
static int bind_base(const cJSON *note, sv_base *base, sv_verdict *verdict, sv_error *err)
{
    const sv_candidate *candidate = &verdict->candidate;
    const char *noted = sv_json_get_text(note, "base");
    if (sv_base_walk(candidate->sandbox->project, candidate->ignore, base, err) < 0)
        return -1;
    verdict->walk = base->walk;
    verdict->surroundings = sv_surroundings_hash(candidate->sandbox->project->fd, &base->beside,
                                                 SV_SURROUNDINGS_GLANCE);
    if (noted && names_hash(note, "walk", &base->walk) && sv_hash_parse(noted, &verdict->base))
        return 0;
    if (sv_base_sift(base, candidate->ignore, err) < 0)
        return -1;
    verdict->base = base->hash;
    return 0;
}

int sv_judge_score(const sv_gate *gate, const sv_request *request, const sv_config *config,
                   sv_reuse reuse, sv_verdict *verdict, sv_error *err)
{
    const sv_project *project = gate->sandbox->project;
    const sv_candidate *candidate = &verdict->candidate;
    SV_AUTO_JSON cJSON *note = find_note(candidate, &verdict->note_seq);
    SV_AUTO(sv_base) base = {0};
    SV_AUTO(sv_concerns) concerns = {0};
    SV_AUTO(sv_trial_files) files = {0};
    verdict->intent =
        sv_strdup(request->intent ? request->intent : sv_json_get_text(note, "intent"));
    if (sv_merge_check_sizes(candidate, err) < 0 || sv_trial_check_size(candidate, err) < 0 ||
        bind_base(note, &base, verdict, err) < 0 ||
        bind_policy(verdict, config, &concerns, &verdict->policy, err) < 0 ||
        (!request->rehearsal && sv_reviewer_bind(&verdict->policy, err) < 0))
        return -1;
    verdict->reused = reuse_note(note, reuse, verdict);
    if (verdict->reused)
        return 0;

    if (sv_base_sift(&base, candidate->ignore, err) < 0 ||
        sv_trial_files_load(candidate, &files, err) < 0)
        return -1;
    verdict->base = base.hash;
    const sv_score_input input = {
        .base = project->fd,
        .project_path = project->path,
        .base_files = &base.files,
        .base_stamp = &base.stamp,
        .beside = &base.beside,
        .files = files.items,
        .file_count = files.count,
        .concerns = concerns.items,
        .concern_count = concerns.count,
        .config = config,
        .intent = verdict->intent,
        .project_state = project->state_fd,
        .allow_network = !request->no_network,
        .rehearsal = request->rehearsal,
        .progress = gate->listener.progress,
        .progress_context = gate->listener.context,
    };
    if (sv_trial_run(candidate, &input, &verdict->report, err) < 0)
        return -1;
    recall_failure(note, verdict);
    if (!request->rehearsal && sv_reviewer_review(gate, config, verdict, err) < 0)
        return -1;
    return write_note(verdict, err);
}

int sv_judge_still_bound(const sv_verdict *verdict, bool *bound, sv_error *err)
{
    const sv_project *project = verdict->candidate.sandbox->project;
    SV_AUTO(sv_base) base = {0};
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_concerns) concerns = {0};
    sv_hash policy;
    if (sv_base_walk(project, verdict->candidate.ignore, &base, err) < 0)
        return -1;
    *bound = sv_hash_equal(&base.walk, &verdict->walk);
    if (!*bound && sv_base_sift(&base, verdict->candidate.ignore, err) < 0)
        return -1;
    *bound = *bound || sv_hash_equal(&base.hash, &verdict->base);
    if (!*bound)
        return 0;
    if (sv_config_load(project->fd, &config, err) < 0 ||
        bind_policy(verdict, &config, &concerns, &policy, err) < 0 ||
        sv_reviewer_bind(&policy, err) < 0)
        return -1;
    *bound = sv_hash_equal(&policy, &verdict->policy);
    return 0;
}
