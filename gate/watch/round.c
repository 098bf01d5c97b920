#include "gate/watch/round.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate/server/control.h"
#include "gate/session/party.h"
#include "gate/watch/seen.h"
#include "gate/watch/shift.h"
#include "jail/interrupt.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "scorer/catalog.h"

/* Nothing lands until every conflict has gone, so watching some of them is enough. */
#define MOST_CONFLICTS 64
#define MAX_NOTES (16U << 20)

typedef struct {
    sv_gate gate;
    sv_trail *trail;
    const sv_watch_voice *voice;
    int notes; /* the result, then paths with their NULs */
    sv_round_result result;
    sv_hash policy;
    sv_strings paths; /* what is submitted, when that is not everything */
    bool refused;     /* by admit, which has set the ending */
    char *doubt;      /* about the candidate that was admitted last: see shift.h */
    bool waived;      /* there was none when an objection was asked for */
} turn;

static void conclude(turn *self, sv_round_ending ending)
{
    self->result.ending = ending;
    (void)sv_fd_write_at(self->notes, &self->result, sizeof self->result, 0);
}

static void note_conflicts(const turn *self, const sv_candidate *candidate)
{
    SV_AUTO(sv_buf) paths = {0};
    for (size_t i = 0, count = 0; i < candidate->count && count < MOST_CONFLICTS; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->conflict) {
            sv_buf_add(&paths, entry->path, strlen(entry->path) + 1);
            count++;
        }
    }
    if (paths.size && ftruncate(self->notes, sizeof self->result) == 0)
        (void)sv_fd_write_at(self->notes, paths.data, paths.size, sizeof self->result);
}

/* The host of a party submits only what its guests have finished and vouched for. So does this. */
static int check_party(const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO(sv_control_status) view = {0};
    if (sv_control_query(sandbox, &view, err) < 0)
        return -1;
    if (!view.jailed || !sv_party_is_unsettled(sandbox->fd))
        return 0;
    return sv_error_set(err, SV_EXIT_NO,
                        "a run that joined the first is still going, failed or gave --no-gate");
}

static const sv_unfinished_file *unfinished(const turn *self, const sv_candidate_entry *entry)
{
    return sv_trail_unfinished(self->trail, entry->change->node);
}

static bool has_unfinished(const turn *self, const sv_candidate *candidate)
{
    for (size_t i = 0; i < candidate->count; i++)
        if (unfinished(self, &candidate->entries[i]))
            return true;
    return false;
}

static bool knows(const turn *self, sv_hash key)
{
    return sv_hash_equal(&key, &self->result.unstored) || sv_seen_has(self->gate.sandbox, &key);
}

/* An answer that rests on a doubt lasts only as long as there is one. */
static sv_hash doubtful_key(const turn *self, const sv_candidate *candidate)
{
    sv_hash key = sv_seen_key(&self->policy, candidate);
    return sv_hash_bytes(key.bytes, SV_HASH_SIZE);
}

static bool was_answered(turn *self, const sv_candidate *candidate)
{
    free(self->doubt);
    self->doubt = sv_shift_objection(candidate);
    return knows(self, sv_seen_key(&self->policy, candidate)) ||
           (self->doubt && knows(self, doubtful_key(self, candidate)));
}

/* How long until each of its files that is in mid-write has been set aside. */
static int64_t patience_left(const turn *self, const sv_candidate *candidate)
{
    int64_t left = 0;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_unfinished_file *file = unfinished(self, &candidate->entries[i]);
        left = SV_MAX(left, file ? self->trail->patience_ms - file->open_ms : 0);
    }
    return left;
}

/* Names all but those files and the directories above them, which come along if they are needed. */
static void set_aside(turn *self, const sv_candidate *candidate)
{
    const char *aside = NULL;
    for (size_t i = candidate->count; i-- > 0;) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (unfinished(self, entry)) {
            aside = entry->path;
            sv_listener_notice(&self->gate.listener,
                               "%s is still open for writing, and stays pending until it is closed",
                               aside);
        } else if (!aside || !sv_path_beneath(aside, entry->path)) {
            sv_strings_add(&self->paths, entry->path);
        }
    }
}

/* Returns SV_ROUND_DROPPED if there is something to submit, as that is how it ends unless it gets
 * further; else the ending; or -1. */
static int survey(turn *self, sv_error *err)
{
    const sv_sandbox *sandbox = self->gate.sandbox;
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_candidate) candidate = {0};
    self->policy = sv_seen_policy(sandbox->project);
    if (sv_config_load(sandbox->project->fd, &config, err) < 0 ||
        sv_catalog_check(&config, err) < 0 || sv_candidate_cut(sandbox, NULL, &candidate, err) < 0)
        return -1;
    if (sv_trail_advance(self->trail, false) == SV_STIR_CHANGED)
        return SV_ROUND_EARLY;
    if (!candidate.count) {
        sv_seen_clear(sandbox);
        self->result.unstored = (sv_hash){0};
        return SV_ROUND_OVER;
    }
    self->result.wait_ms = patience_left(self, &candidate);
    if (self->result.wait_ms)
        return SV_ROUND_EARLY;
    if (has_unfinished(self, &candidate)) {
        set_aside(self, &candidate);
        if (!self->paths.count)
            return SV_ROUND_OVER;
        sv_candidate_free(&candidate);
        if (sv_candidate_cut(sandbox, &self->paths, &candidate, err) < 0)
            return -1;
    }
    note_conflicts(self, &candidate);
    /* A move can bring one of those files back in. */
    if (has_unfinished(self, &candidate) || was_answered(self, &candidate))
        return SV_ROUND_OVER;
    return check_party(sandbox, err) < 0 ? -1 : SV_ROUND_DROPPED;
}

static int refuse(turn *self, sv_round_ending ending, sv_error *err)
{
    self->refused = true;
    conclude(self, ending);
    return sv_error_set(err, SV_EXIT_NO, "the standing gate has dropped this scoring");
}

/* The gate's own process hears of a write a moment late, and of a mapped store not at all. */
static int admit(void *context, const sv_verdict *verdict, sv_error *err)
{
    turn *self = context;
    if (!sv_interrupt_shield())
        return refuse(self, SV_ROUND_DROPPED, err);
    if (sv_control_flush(self->gate.sandbox, err) < 0 || check_party(self->gate.sandbox, err) < 0)
        return -1;
    sv_stir stir = sv_trail_advance(self->trail, false);
    if (stir == SV_STIR_LOST)
        return sv_error_set(err, SV_EXIT_FAILED, "cannot follow the journal");
    if (stir == SV_STIR_CHANGED || has_unfinished(self, &verdict->candidate))
        return refuse(self, SV_ROUND_DROPPED, err);
    /* The agent may have submitted it meanwhile. */
    if (was_answered(self, &verdict->candidate))
        return refuse(self, SV_ROUND_OVER, err);
    /* A doubt that came too late for an objection is left to the next round. */
    return self->doubt && self->waived ? refuse(self, SV_ROUND_EARLY, err) : 0;
}

static char *object(void *context)
{
    turn *self = context;
    self->waived = !self->doubt;
    return sv_strdup(self->doubt);
}

static sv_round_ending remember(turn *self, const sv_verdict *verdict)
{
    const sv_sandbox *sandbox = self->gate.sandbox;
    self->result.unstored = (sv_hash){0};
    if (verdict->outcome == SV_OUTCOME_PROMOTED || verdict->outcome == SV_OUTCOME_NOTHING) {
        sv_seen_clear(sandbox);
        return verdict->outcome == SV_OUTCOME_PROMOTED ? SV_ROUND_PROMOTED : SV_ROUND_OVER;
    }
    bool lasting = sv_seen_is_lasting(verdict);
    if (!lasting && !self->doubt)
        return SV_ROUND_UNSETTLED;
    sv_hash key = lasting ? sv_seen_key(&self->policy, &verdict->candidate)
                          : doubtful_key(self, &verdict->candidate);
    if (!sv_seen_mark(sandbox, &key))
        self->result.unstored = key;
    note_conflicts(self, &verdict->candidate);
    return SV_ROUND_OVER;
}

static int submit(turn *self, sv_error *err)
{
    SV_AUTO(sv_verdict) verdict = {0};
    SV_AUTO_FREE char *intent = sv_strdup(self->trail->intent);
    const sv_request request = {
        .intent = intent,
        .paths = self->paths.count ? &self->paths : NULL,
        .standing = true,
        .no_network = self->trail->no_network,
        .admit = admit,
        .objection = object,
        .context = self,
    };
    if (sv_gate_submit(&self->gate, &request, &verdict, err) < 0)
        return self->refused ? 0 : -1;
    conclude(self, remember(self, &verdict));
    if (self->voice->verdict && verdict.outcome != SV_OUTCOME_NOTHING)
        self->voice->verdict(self->voice->context, &verdict);
    return 0;
}

static int take_turn(turn *self, sv_error *err)
{
    /* Completing another's promotion is a promotion too. */
    (void)sv_interrupt_shield();
    if (sv_gate_recover(self->gate.sandbox->project, &self->gate.listener, err) < 0)
        return -1;
    sv_interrupt_unshield();
    int ending = survey(self, err);
    if (ending < 0)
        return -1;
    conclude(self, (sv_round_ending)ending);
    return ending == SV_ROUND_DROPPED ? submit(self, err) : 0;
}

static _Noreturn void be_round(turn *self, pid_t parent)
{
    (void)signal(SIGTERM, SIG_DFL);
    (void)signal(SIGPIPE, SIG_DFL);
    sv_process_unblock_signals();
    if (sv_process_bind(parent, SIGTERM) && take_turn(self, &self->result.error) < 0)
        conclude(self, SV_ROUND_FAILED);
    _exit(0);
}

int sv_round_start(sv_round *round, sv_trail *trail, const sv_watch_voice *voice, sv_error *err)
{
    pid_t parent = getpid();
    SV_AUTO_CLOSE int notes = memfd_create("round", MFD_CLOEXEC);
    turn self = {
        .gate = {trail->sandbox, voice->listener},
        .trail = trail,
        .voice = voice,
        .notes = notes,
        .result = {.unstored = round->result.unstored},
    };
    pid_t pid = notes < 0 ? -1 : fork();
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start a submission");
    if (pid == 0)
        be_round(&self, parent);
    *round = (sv_round){.pid = pid, .notes = sv_fd_steal(&notes), .result = self.result};
    return 0;
}

void sv_round_drop(sv_round *round)
{
    if (round->pid && !round->dropping)
        kill(round->pid, SIGTERM);
    round->dropping = true;
}

bool sv_round_reap(sv_round *round, sv_strings *conflicts)
{
    int status = 0;
    SV_AUTO(sv_buf) notes = {0};
    if (!round->pid || waitpid(round->pid, &status, WNOHANG) == 0)
        return false;
    round->pid = 0;
    round->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (sv_fd_read_all(round->notes, MAX_NOTES, &notes) == 0 && notes.size >= sizeof round->result)
        memcpy(&round->result, notes.data, sizeof round->result);
    for (size_t at = sizeof round->result; at < notes.size; at += strlen(notes.data + at) + 1)
        sv_strings_add(conflicts, notes.data + at);
    sv_fd_close(&round->notes);
    bool unfinished = round->result.ending <= SV_ROUND_DROPPED;
    if (unfinished && status != 0 && !(round->dropping && round->signal == SIGTERM)) {
        round->result.ending = SV_ROUND_FAILED;
        sv_error_set(&round->result.error, SV_EXIT_FAILED, "the submission ended with %s %d",
                     round->signal ? "signal" : "status", round->signal ?: WEXITSTATUS(status));
    }
    return true;
}
