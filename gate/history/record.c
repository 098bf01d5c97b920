#include "gate/history/record.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "gate/history/signals.h"
#include "gate/land.h"
#include "gate/notes.h"
#include "gate/receipt.h"
#include "gate/server/control.h"
#include "scorer/feedback.h"
#include "scorer/source/language.h"
#include "scorer/wording.h"

#define VERSION_OF_NOTES 1
#define LOCK_FILE "submissions.lock"
#define MAX_CONFLICTS 20
#define MAX_REASON 2000

static const char *const how_names[] = {
    [SV_HOW_SCORE] = "score",
    [SV_HOW_SUBMIT] = "submit",
    [SV_HOW_REVIEW] = "review",
    [SV_HOW_GATE] = "gate",
};

/* Submissions take turns, so that each has its own number and follows on from the one before.
 * Without the lock they are still all kept. */
static int take_turn(const sv_sandbox *sandbox)
{
    int fd = openat(sandbox->fd, LOCK_FILE, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    return fd;
}

/* The path that a question is best asked about: source, if there is any. */
static const char *main_path(const sv_candidate *candidate)
{
    const char *first = NULL;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->implied)
            continue;
        if (sv_role_detect(entry->path, NULL) == SV_ROLE_SOURCE)
            return entry->path;
        first = first ?: entry->path;
    }
    return first;
}

static cJSON *make_feedback(const sv_verdict *verdict, sv_how how, const sv_memo *memo)
{
    const sv_candidate *candidate = &verdict->candidate;
    const sv_notes *notes = candidate->notes;
    sv_hash_text hash = sv_hash_format(&candidate->hash);
    SV_AUTO(sv_strings) conflicts = {0};
    for (size_t i = 0; i < candidate->count && conflicts.count < MAX_CONFLICTS; i++)
        if (candidate->entries[i].conflict)
            sv_strings_add(&conflicts, candidate->entries[i].path);
    sv_feedback_context context = {
        .path = main_path(candidate),
        .same_as = how == SV_HOW_REVIEW ? 0 : memo->same_as,
        .repeated = memo->repeated,
        .refusal = sv_signals_first_hold(candidate, &notes->holds.refusals),
        .refused_as_it_is = strcmp(notes->tally.refused.text, hash.text) == 0,
        .review_asked = verdict->asked_review,
        .conflicts = &conflicts,
        .conflict_count = candidate->conflicts,
    };
    if (!verdict->scored && how != SV_HOW_REVIEW &&
        strcmp(notes->tally.last.text, hash.text) == 0) {
        context.same_as = notes->tally.count;
        context.repeated = true;
    }
    if (verdict->scored && !candidate->paths.count && memo->trail_count > 1) {
        context.earlier = memo->trail[memo->trail_count - 2].number;
        context.earlier_score = memo->trail[memo->trail_count - 2].score;
        context.earlier_faults = &memo->earlier_faults;
        context.edited = memo->just_edited;
    }
    return sv_feedback_make_in(verdict->scored ? &verdict->report : NULL, &context);
}

/* Findings, check results and paths stay in the verdict's own note, however often it is given. */
static void describe_score(const sv_verdict *verdict, cJSON *note)
{
    const sv_report *report = &verdict->report;
    const sv_finding *deciding = sv_report_deciding(report);
    cJSON_AddNumberToObject(note, "score", report->score);
    sv_json_add_text(note, "level", sv_level_of(report->score)->name);
    sv_json_add_text(note, "decidedBy", deciding ? deciding->rule : NULL);
    cJSON *components = cJSON_AddObjectToObject(note, "components");
    for (size_t i = 0; i < SV_COMPONENTS; i++)
        cJSON_AddNumberToObject(components, sv_components[i].name, report->components[i]);
    cJSON_AddNumberToObject(note, "verdictSeq", (double)verdict->note_seq);
}

/* Without a verdict to name them, the conflicts and the first few other paths. */
static void describe_paths(const sv_candidate *candidate, cJSON *note)
{
    size_t listed[2] = {0};
    cJSON *changes = cJSON_AddArrayToObject(note, "changes");
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if ((entry->conflict || !entry->implied) && listed[!entry->conflict]++ < MAX_CONFLICTS)
            sv_candidate_entry_describe(entry, sv_json_append_object(changes));
    }
}

static cJSON *describe(const sv_verdict *verdict, sv_how how)
{
    const sv_candidate *candidate = &verdict->candidate;
    SV_AUTO_FREE char *intent = sv_memo_intent(verdict);
    cJSON *note = cJSON_CreateObject();
    cJSON_AddNumberToObject(note, "version", VERSION_OF_NOTES);
    sv_json_add_text(note, "how", how_names[how]);
    sv_json_add_text(note, "candidate", sv_hash_format(&candidate->hash).text);
    sv_json_add_text(note, "intent", intent);
    cJSON_AddNumberToObject(note, "journalSeq", (double)candidate->seq);
    cJSON_AddNumberToObject(note, "changeCount", (double)candidate->listed);
    sv_json_add_text(note, "outcome", sv_verdict_outcome_name(verdict->outcome));
    sv_json_add_text(note, "reason", verdict->reason);
    cJSON_AddBoolToObject(note, "reused", verdict->reused);
    cJSON_AddBoolToObject(note, "askedReview", verdict->asked_review);
    if (verdict->scored)
        describe_score(verdict, note);
    else
        describe_paths(candidate, note);
    cJSON_AddItemToObject(note, "feedback", cJSON_Duplicate(verdict->feedback, true));
    cJSON_AddItemToObject(note, "signals", cJSON_Duplicate(verdict->signals, true));
    return note;
}

/* A page that a person keeps open asks for the same review again and again. */
static bool looks_again(const sv_tally *tally, const sv_verdict *verdict)
{
    return tally->last_by_person && (verdict->reused || verdict->candidate.conflicts) &&
           strcmp(tally->last.text, sv_hash_format(&verdict->candidate.hash).text) == 0;
}

static int record(sv_how how, sv_verdict *verdict, sv_error *err)
{
    const sv_candidate *candidate = &verdict->candidate;
    sv_tally *tally = &candidate->notes->tally;
    SV_AUTO_CLOSE int turn = take_turn(candidate->sandbox);
    int caught_up = sv_notes_read_later_submissions(candidate->journal, tally, err);
    size_t number = tally->count + 1;
    SV_AUTO_JSON cJSON *latest = cJSON_Parse(tally->stint.latest ?: "");
    SV_AUTO(sv_memo) memo = {0};
    sv_memo_read(latest, &memo);
    /* A part of the change cannot be compared with the whole. */
    bool comparable = verdict->scored && !candidate->paths.count;
    if (comparable)
        sv_memo_advance(&memo, latest, verdict, how_names[how], number);

    bool by_agent = how != SV_HOW_REVIEW;
    sv_json_free(&verdict->feedback);
    sv_json_free(&verdict->signals);
    verdict->feedback = make_feedback(verdict, how, &memo);
    verdict->signals = sv_signals_make(candidate, &memo, tally->stint.attempts + by_agent);
    if (!by_agent && looks_again(tally, verdict)) {
        verdict->submission = tally->count;
        return 0;
    }
    SV_AUTO_JSON cJSON *note = describe(verdict, how);
    if (comparable && (by_agent || !memo.repeated))
        cJSON_AddItemToObject(note, "memo", sv_memo_to_json(&memo));
    if (caught_up < 0 || sv_control_note(candidate->sandbox, SV_OP_SUBMIT, note, err) < 0)
        return -1;
    verdict->submission = number;
    return 0;
}

void sv_submission_record(const sv_gate *gate, sv_how how, sv_verdict *verdict)
{
    sv_error fault;
    if (verdict->candidate.count && record(how, verdict, &fault) < 0)
        sv_listener_notice(&gate->listener, "this submission is missing from the history: %s",
                           fault.message);
}

cJSON *sv_submission_signals(const sv_verdict *verdict)
{
    const sv_candidate *candidate = &verdict->candidate;
    const sv_tally *tally = &candidate->notes->tally;
    SV_AUTO_JSON cJSON *latest = cJSON_Parse(tally->stint.latest ?: "");
    SV_AUTO(sv_memo) memo = {0};
    sv_memo_read(latest, &memo);
    if (!candidate->paths.count)
        sv_memo_advance(&memo, latest, verdict, how_names[SV_HOW_SUBMIT], tally->count + 1);
    return sv_signals_make(candidate, &memo, tally->stint.attempts + 1);
}

void sv_submission_record_unscored(const sv_gate *gate, const sv_candidate *candidate)
{
    if (strcmp(candidate->notes->tally.last.text, sv_hash_format(&candidate->hash).text) == 0)
        return;
    char reason[] = "a person rejected it";
    /* It borrows the candidate. */
    sv_verdict verdict = {.outcome = SV_OUTCOME_HELD, .candidate = *candidate, .reason = reason};
    sv_submission_record(gate, SV_HOW_REVIEW, &verdict);
    cJSON_Delete(verdict.feedback);
    cJSON_Delete(verdict.signals);
}

int sv_submission_ask_review(const sv_gate *gate, const sv_request *request, sv_error *err)
{
    SV_AUTO_PROMOTION sv_promotion *lock = NULL;
    SV_AUTO(sv_candidate) candidate = {0};
    /* Under the lock, a change that another is submitting has either landed or will be held. */
    if (sv_land_lock(gate, &lock, err) < 0 ||
        sv_candidate_cut(gate->sandbox, request->paths, &candidate, err) < 0)
        return -1;
    if (!candidate.count)
        return 0;
    const char *why =
        request->ask_reason && *request->ask_reason ? request->ask_reason : request->intent;
    SV_AUTO_FREE char *reason = why && *why ? sv_wording_clip(why, MAX_REASON) : NULL;
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    cJSON_AddNumberToObject(note, "version", VERSION_OF_NOTES);
    sv_json_add_text(note, "reason", reason);
    sv_receipt_describe_change(&candidate, note);
    if (sv_control_note(gate->sandbox, SV_OP_ASK, note, err) < 0)
        return sv_error_context(err, "cannot journal the request for review");
    return 0;
}
