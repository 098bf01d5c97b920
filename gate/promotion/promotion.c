/* The order of the passes, and the record that says how far they got.
 *
 * The record is one file, and its name is the phase. So each decision is one rename, which is
 * atomic and needs no free space:
 *
 *     staging -> swapping -> committed -> completed
 *        \__________\______> reverted
 */
#include "gate/promotion/promotion.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "gate/promotion/apply.h"
#include "gate/promotion/archive.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define HOME SV_RECORDS_HOME
#define CURRENT SV_ARCHIVE_CURRENT
#define SCRATCH "scratch"
#define HISTORY SV_RECORDS_HISTORY
#define KEPT SV_RECORDS_KEPT

typedef enum {
    PHASE_NONE,
    PHASE_STAGING,
    PHASE_SWAPPING,
    PHASE_COMMITTED,
    PHASE_COMPLETED,
    PHASE_REVERTED,
    PHASE_COUNT,
} phase;

static const struct {
    const char *file;
    int (*ending)(sv_apply *apply, sv_error *err);
    phase leads_to;
} phases[PHASE_COUNT] = {
    [PHASE_STAGING] = {"staging", sv_apply_unstage, PHASE_REVERTED},
    [PHASE_SWAPPING] = {"swapping", sv_apply_roll_back, PHASE_REVERTED},
    [PHASE_COMMITTED] = {"committed", sv_apply_finish, PHASE_COMPLETED},
    [PHASE_COMPLETED] = {SV_RECORDS_COMPLETED, NULL, PHASE_COMPLETED},
    [PHASE_REVERTED] = {"reverted", NULL, PHASE_REVERTED},
};

struct sv_promotion {
    const sv_project *project;
    int home;
    int lock;
    int record; /* the directory of the promotion in hand */
    int kept;   /* its old contents */
    phase phase;
    bool prepared;
    sv_apply apply;
};

static int state_error(const sv_promotion *promotion, int errnum, const char *action, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_path_join(promotion->project->state_path, HOME);
    return sv_apply_fail(err, errnum, action, path);
}

bool sv_promotion_pending(const sv_project *project)
{
    return sv_spot_exists(project->state_fd, HOME "/" CURRENT) != 0;
}

static int take_lock(sv_promotion *promotion, sv_promotion_wait wait, sv_error *err)
{
    int result = sv_path_make_dirs(promotion->project->state_fd, HOME, 0700);
    if (result == 0)
        result = promotion->home =
            sv_path_open(promotion->project->state_fd, HOME, O_PATH | O_DIRECTORY, 0);
    if (result >= 0)
        result = promotion->lock = sv_path_open(promotion->home, "lock", O_RDWR | O_CREAT, 0600);
    if (result < 0)
        return state_error(promotion, result, "open the lock in", err);
    if (TEMP_FAILURE_RETRY(
            flock(promotion->lock, LOCK_EX | (wait == SV_PROMOTION_TRY ? LOCK_NB : 0))) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return state_error(promotion, errno, "take the lock in", err);
    sv_error_set(err, SV_EXIT_FAILED, "another promotion of %s is under way",
                 promotion->project->path);
    err->errnum = EBUSY;
    return sv_error_remedy(err, "try again when it has ended");
}

int sv_promotion_open(const sv_project *project, sv_promotion_wait wait, sv_promotion **promotion,
                      sv_error *err)
{
    *promotion = sv_alloc(sizeof **promotion);
    **promotion = (sv_promotion){.project = project,
                                 .home = -1,
                                 .lock = -1,
                                 .record = -1,
                                 .kept = -1,
                                 .apply.root = project->fd};
    if (take_lock(*promotion, wait, err) == 0)
        return 0;
    sv_promotion_free(promotion);
    return -1;
}

static void forget(sv_promotion *promotion)
{
    sv_apply_free(&promotion->apply);
    sv_fd_close(&promotion->record);
    sv_fd_close(&promotion->kept);
    promotion->phase = PHASE_NONE;
}

/* Even on failure, promotion->phase is the name that the record has. */
static int enter(sv_promotion *promotion, phase next, sv_error *err)
{
    if (renameat(promotion->record, phases[promotion->phase].file, promotion->record,
                 phases[next].file) < 0)
        return state_error(promotion, errno, "update the record in", err);
    promotion->phase = next;
    int result = sv_dir_sync(promotion->record, "");
    return result < 0 ? state_error(promotion, result, "sync", err) : 0;
}

static int settle(sv_promotion *promotion, sv_error *err)
{
    sv_apply *apply = &promotion->apply;
    if (!phases[promotion->phase].ending)
        return 0;
    if (phases[promotion->phase].ending(apply, err) < 0)
        return -1;
    if ((apply->spared.count || apply->rescued.count) &&
        sv_intent_write_notes(promotion->record, &apply->spared, &apply->rescued, err) < 0)
        return -1;
    return enter(promotion, phases[promotion->phase].leads_to, err);
}

/* Whoever renamed the record last may not have synced it, and nothing may be built on a phase that
 * a power cut could take back. */
static int sync_record(sv_promotion *promotion, sv_error *err)
{
    int result = sv_dir_sync(promotion->record, "");
    if (result == 0)
        result = sv_dir_sync(promotion->home, "");
    return result < 0 ? state_error(promotion, result, "sync", err) : 0;
}

static int load(sv_promotion *promotion, sv_error *err)
{
    sv_apply *apply = &promotion->apply;
    forget(promotion);
    promotion->record = sv_path_open(promotion->home, CURRENT, O_PATH | O_DIRECTORY, 0);
    if (promotion->record < 0)
        return promotion->record == -ENOENT
                   ? 0
                   : state_error(promotion, promotion->record, "read", err);
    /* Hardly ever read, so its loss need not stop a recovery. */
    apply->kept = promotion->kept = sv_path_open(promotion->record, KEPT, O_RDONLY, 0);
    for (phase found = PHASE_STAGING; found < PHASE_COUNT; found++) {
        int result = sv_spot_exists(promotion->record, phases[found].file);
        if (result < 0)
            return state_error(promotion, result, "read", err);
        if (!result)
            continue;
        apply->recovering = true;
        if (sv_intent_read(promotion->record, phases[found].file, &apply->intent, err) < 0 ||
            (!phases[found].ending &&
             sv_intent_read_notes(promotion->record, &apply->spared, &apply->rescued, err) < 0) ||
            sync_record(promotion, err) < 0)
            return -1;
        promotion->phase = found;
        return 0;
    }
    return sv_error_set(err, SV_EXIT_FAILED, "its record is missing");
}

static void copy_strings(const sv_strings *from, sv_strings *to)
{
    for (size_t i = 0; i < from->count; i++)
        sv_strings_add(to, from->items[i]);
}

static void describe(const sv_promotion *promotion, sv_promotion_result result,
                     sv_promotion_outcome *outcome)
{
    const sv_intent *intent = &promotion->apply.intent;
    outcome->result = result;
    memcpy(outcome->id, intent->id, sizeof outcome->id);
    sv_buf_add(&outcome->payload, sv_buf_text(&intent->payload), intent->payload.size);
    copy_strings(&promotion->apply.spared, &outcome->spared);
    copy_strings(&promotion->apply.rescued, &outcome->rescued);
    for (size_t i = 0; result == SV_PROMOTION_COMPLETED && i < intent->count; i++)
        *SV_APPEND(outcome->landed, outcome->landed_count) =
            (sv_landed){sv_strdup(intent->steps[i].path), intent->steps[i].now};
}

int sv_promotion_recover(sv_promotion *promotion, sv_promotion_outcome *outcome, sv_error *err)
{
    sv_promotion_outcome_free(outcome);
    promotion->prepared = false;
    if (load(promotion, err) < 0 || settle(promotion, err) < 0) {
        if (!*err->remedy)
            sv_error_remedy(err,
                            "to give it up, move %s/" HOME "/" CURRENT " elsewhere, and look "
                            "through the project for files named " SV_TEMPORARY_PREFIX "*",
                            promotion->project->state_path);
        return sv_error_context(err, "cannot recover an interrupted promotion");
    }
    if (promotion->phase != PHASE_NONE)
        describe(promotion,
                 promotion->phase == PHASE_COMPLETED ? SV_PROMOTION_COMPLETED
                                                     : SV_PROMOTION_ROLLED_BACK,
                 outcome);
    return 0;
}

static int move_to_history(const sv_promotion *promotion)
{
    SV_AUTO(sv_strings) names = {0};
    unsigned long long last = 0;
    int result = sv_dir_list(promotion->home, HISTORY, &names);
    if (result < 0)
        return result;
    for (size_t i = 0; i < names.count; i++)
        last = SV_MAX(last, strtoull(names.items[i], NULL, 10));
    SV_AUTO_FREE char *path = sv_format(HISTORY "/%010llu", last + 1);
    if (renameat(promotion->home, CURRENT, promotion->home, path) < 0)
        return -errno;
    return sv_dir_sync(promotion->home, HISTORY);
}

/* Renamed first, so that a record is never seen half removed. */
static int throw_away(const sv_promotion *promotion)
{
    int result = sv_dir_remove(promotion->home, SCRATCH);
    if (result == 0 && renameat(promotion->home, CURRENT, promotion->home, SCRATCH) < 0)
        result = -errno;
    if (result == 0)
        result = sv_dir_sync(promotion->home, "");
    return result < 0 ? result : sv_dir_remove(promotion->home, SCRATCH);
}

int sv_promotion_acknowledge(sv_promotion *promotion, sv_error *err)
{
    if (promotion->phase != PHASE_COMPLETED && promotion->phase != PHASE_REVERTED)
        return 0;
    /* Where a person's edit was spared, the record may have the only copy of the old contents. */
    bool keep = promotion->phase == PHASE_COMPLETED || promotion->apply.spared.count;
    int result = keep ? move_to_history(promotion) : throw_away(promotion);
    promotion->phase = PHASE_NONE;
    return result < 0 ? state_error(promotion, result, "file the record in", err) : 0;
}

/* Rolls back after the failure in *err, and adds to it if that fails as well. */
static int give_up(sv_promotion *promotion, sv_error *err)
{
    sv_error second;
    if (sync_record(promotion, &second) == 0 && settle(promotion, &second) == 0) {
        /* The tree is whole. A record that stays is only reported once more. */
        sv_promotion_acknowledge(promotion, &second);
        return -1;
    }
    sv_error_set(err, SV_EXIT_FAILED, "%s; then, rolling back: %s", err->message, second.message);
    return sv_error_remedy(err, "the next sentvibe command in this project rolls it back");
}

/* The first record is no more durable than the directories above it, which may be as new. */
static int make_history(const sv_promotion *promotion)
{
    const sv_project *project = promotion->project;
    int result = sv_spot_exists(promotion->home, HISTORY);
    if (result != 0)
        return result;
    SV_AUTO_CLOSE int top = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO_FREE char *path = sv_strdup(project->state_path);
    for (char *end = path + strlen(path); end && end > path; end = strrchr(path, '/')) {
        *end = '\0';
        result = sv_dir_sync(top, path + 1);
        if (result < 0 && result != -EACCES && result != -EINVAL && result != -EROFS)
            return result;
    }
    return sv_path_make_dirs(promotion->home, HISTORY, 0700);
}

static int start_record(sv_promotion *promotion)
{
    int result;
    if ((result = make_history(promotion)) < 0 ||
        (result = sv_dir_remove(promotion->home, SCRATCH)) < 0 ||
        (result = sv_path_make_dirs(promotion->home, SCRATCH, 0700)) < 0)
        return result;
    promotion->record = sv_path_open(promotion->home, SCRATCH, O_PATH | O_DIRECTORY, 0);
    if (promotion->record < 0)
        return promotion->record;
    promotion->kept = sv_path_open(promotion->record, KEPT, O_RDWR | O_CREAT | O_EXCL, 0600);
    return promotion->apply.kept = promotion->kept;
}

static void start_intent(sv_apply *apply, const sv_plan *plan)
{
    unsigned char random[SV_INTENT_ID_LENGTH / 2];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(apply->intent.id, sizeof apply->intent.id, random, sizeof random);
    apply->intent.time = (uint64_t)sv_time_now();
    if (plan->payload_size)
        sv_buf_add(&apply->intent.payload, plan->payload, plan->payload_size);
    apply->progress = plan->progress;
    apply->context = plan->context;
}

static int write_record(const sv_promotion *promotion, sv_error *err)
{
    return sv_intent_write(&promotion->apply.intent, promotion->record, phases[PHASE_STAGING].file,
                           err);
}

static int publish_record(sv_promotion *promotion, const sv_plan *plan, sv_error *err)
{
    int result = start_record(promotion);
    if (result < 0)
        return state_error(promotion, result, "start a record in", err);
    start_intent(&promotion->apply, plan);
    if (sv_apply_survey(&promotion->apply, plan, err) < 0 || write_record(promotion, err) < 0)
        return -1;
    if (renameat(promotion->home, SCRATCH, promotion->home, CURRENT) < 0)
        return state_error(promotion, errno, "start a record in", err);
    promotion->phase = PHASE_STAGING;
    return 0;
}

int sv_promotion_prepare(sv_promotion *promotion, const sv_plan *plan, sv_error *err)
{
    if (sv_promotion_pending(promotion->project)) {
        sv_error_set(err, SV_EXIT_FAILED, "an earlier promotion has not been settled");
        return sv_error_remedy(err, "run 'sentvibe status' to settle it");
    }
    forget(promotion);
    if (publish_record(promotion, plan, err) < 0) {
        sv_dir_remove(promotion->home, SCRATCH);
        return -1;
    }
    int result = sv_dir_sync(promotion->home, "");
    if (result < 0)
        state_error(promotion, result, "sync", err);
    if (result < 0 || sv_apply_stage(&promotion->apply, plan, err) < 0 ||
        write_record(promotion, err) < 0)
        return give_up(promotion, err);
    promotion->prepared = true;
    return 0;
}

/* Past the commit point the only way is forward. */
static int finish(sv_promotion *promotion, sv_promotion_outcome *outcome, sv_error *err)
{
    if (settle(promotion, err) == 0) {
        describe(promotion, SV_PROMOTION_COMPLETED, outcome);
        return 0;
    }
    if (sv_promotion_recover(promotion, outcome, err) == 0)
        return 0;
    sv_error_context(err, "the change is in place, but temporary files may remain");
    return sv_error_remedy(err, "the next sentvibe command in this project removes them");
}

int sv_promotion_commit(sv_promotion *promotion, sv_promotion_outcome *outcome, sv_error *err)
{
    sv_error second;
    sv_promotion_outcome_free(outcome);
    if (!promotion->prepared)
        return sv_error_set(err, SV_EXIT_FAILED, "no promotion has been prepared");
    promotion->prepared = false;
    if (enter(promotion, PHASE_SWAPPING, err) == 0 && sv_apply_swap(&promotion->apply, err) == 0 &&
        enter(promotion, PHASE_COMMITTED, err) == 0)
        return finish(promotion, outcome, err);

    /* A commit that could not be synced is taken back. */
    if (promotion->phase == PHASE_COMMITTED && enter(promotion, PHASE_SWAPPING, &second) < 0)
        return sv_error_remedy(err, "the next sentvibe command in this project settles it");
    give_up(promotion, err);
    describe(promotion, SV_PROMOTION_NONE, outcome);
    return -1;
}

int sv_promotion_abort(sv_promotion *promotion, sv_error *err)
{
    if (!promotion->prepared)
        return 0;
    promotion->prepared = false;
    return settle(promotion, err) < 0 ? -1 : sv_promotion_acknowledge(promotion, err);
}

const sv_strings *sv_promotion_conflicts(const sv_promotion *promotion)
{
    return &promotion->apply.conflicts;
}

void sv_promotion_outcome_free(sv_promotion_outcome *outcome)
{
    for (size_t i = 0; i < outcome->landed_count; i++)
        free(outcome->landed[i].path);
    free(outcome->landed);
    sv_buf_free(&outcome->payload);
    sv_strings_free(&outcome->spared);
    sv_strings_free(&outcome->rescued);
    *outcome = (sv_promotion_outcome){0};
}

void sv_promotion_free(sv_promotion **promotion)
{
    sv_promotion *held = SV_STEAL(*promotion);
    sv_error ignored; /* the record stays, for recovery */
    if (!held)
        return;
    sv_promotion_abort(held, &ignored);
    forget(held);
    /* Closing is not enough if a child that was forked meanwhile shares the descriptor. */
    if (held->lock >= 0)
        flock(held->lock, LOCK_UN);
    sv_fd_close(&held->lock);
    sv_fd_close(&held->home);
    free(held);
}
