/* A model may answer differently each time, so an answer that costs the change anything is kept in
 * the project's state, under the reviewer's command and the candidate's hash alone. Another intent,
 * another sandbox or a real tree that has moved on brings a new verdict, but the same objection. */
#include "gate/reviewer/reviewer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "gate/reviewer/answer.h"
#include "gate/reviewer/request.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/user.h"
#include "scorer/reviewer/catalog.h"
#include "scorer/rules/secrets.h"

#define KEPT "objections"

static sv_hash hash_with(const sv_hook *reviewer, const sv_hash *hash)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, reviewer->command);
    sv_hasher_add(&hasher, hash->bytes, SV_HASH_SIZE);
    return sv_hasher_finish(&hasher);
}

int sv_reviewer_bind(sv_hash *policy, sv_error *err)
{
    SV_AUTO(sv_user_config) user = {0};
    if (sv_user_config_load(&user, err) < 0)
        return -1;
    if (user.reviewer.command)
        *policy = hash_with(&user.reviewer, policy);
    return 0;
}

/* Returns a descriptor that holds the lock on one key, so that asking many times at once is no way
 * to draw a milder answer either. */
static int lock_key(int state, const sv_hash *key)
{
    uint32_t offset;
    memcpy(&offset, key->bytes, sizeof offset);
    struct flock range = {.l_type = F_WRLCK, .l_start = offset >> 1, .l_len = 1};
    int result = sv_path_make_dirs(state, KEPT, 0700);
    SV_AUTO_CLOSE int fd =
        result < 0 ? result : sv_path_open(state, KEPT "/lock", O_RDWR | O_CREAT, 0600);
    while (fd >= 0 && fcntl(fd, F_OFD_SETLKW, &range) < 0)
        if (errno != EINTR)
            return -errno;
    return sv_fd_steal(&fd);
}

static int read_opinion(const sv_buf *text, sv_report *opinion, sv_error *err)
{
    SV_AUTO_JSON cJSON *answer = NULL;
    return sv_answer_parse(text, &answer, err) < 0 ? -1
                                                   : sv_answer_read_review(answer, opinion, err);
}

/* With nothing kept, the opinion is empty and scores 100. */
static int recall(int state, const char *path, sv_report *opinion, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    int result = sv_file_read(state, path, SV_HOOK_MAX_OUTPUT, &text);
    sv_report_finish(opinion);
    if (result == -ENOENT || (result >= 0 && read_opinion(&text, opinion, err) == 0))
        return 0;
    return sv_error_set(
        err, SV_EXIT_FAILED,
        "was not asked: its earlier answer, %s in the project's state, is unreadable", path);
}

/* Leaves in *opinion the harsher of the kept answer and a new one. After an error that is still the
 * kept one. */
static int consult(const sv_gate *gate, const sv_hook *reviewer, const sv_hash *candidate,
                   const char *request, sv_report *opinion, sv_error *err)
{
    const sv_project *project = gate->sandbox->project;
    sv_hash key = hash_with(reviewer, candidate);
    SV_AUTO_FREE char *path = sv_format(KEPT "/%s.json", sv_hash_format(&key).text);
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO(sv_report) fresh = {0};
    sv_listener_progress(&gate->listener, "asking the reviewer");
    SV_AUTO_CLOSE int lock = lock_key(project->state_fd, &key);
    if (lock < 0)
        return sv_error_errno(err, lock,
                              "was not asked: cannot lock " KEPT " in the project's state");
    if (recall(project->state_fd, path, opinion, err) < 0)
        return -1;
    if (opinion->score < SV_THRESHOLD_MIN)
        return 0;
    if (sv_hook_run(reviewer, project->path, request, &text, err) < 0 ||
        read_opinion(&text, &fresh, err) < 0)
        return -1;
    if (fresh.score > opinion->score)
        return 0;
    sv_report_free(opinion);
    *opinion = fresh;
    fresh = (sv_report){0};
    int result = opinion->score == 100 ? 0
                                       : sv_file_replace(project->state_fd, path, text.data,
                                                         text.size, 0600, SV_FILE_DURABLE);
    return result < 0 ? sv_error_errno(err, result, "gave an answer that cannot be kept") : 0;
}

/* The agent reads it, and a failing client may well print its key. */
static int blame(sv_error *err)
{
    SV_AUTO(sv_masker) masker = {0};
    SV_AUTO_FREE char *cause = sv_strdup(err->message);
    sv_masker_apply(&masker, cause, strlen(cause));
    return sv_error_set(err, SV_EXIT_FAILED, "the reviewer command %s", cause);
}

int sv_reviewer_review(const sv_gate *gate, const sv_config *config, sv_verdict *verdict,
                       sv_error *err)
{
    SV_AUTO(sv_user_config) user = {0};
    SV_AUTO(sv_report) opinion = {0};
    SV_AUTO_FREE char *request = NULL;
    sv_error failure;
    if (sv_user_config_load(&user, err) < 0)
        return -1;
    if (!user.reviewer.command)
        return 0;
    if (sv_reviewer_request_review(config, verdict, &request, err) < 0)
        return -1;
    if (request &&
        consult(gate, &user.reviewer, &verdict->candidate.hash, request, &opinion, &failure) < 0) {
        blame(&failure);
        sv_report_add(&opinion, &sv_reviewer_rules[SV_REVIEWER_FAILED], NULL, 0, "%s",
                      failure.message);
    }
    sv_answer_apply(&opinion, &verdict->report);
    return 0;
}

bool sv_reviewer_failed(const sv_report *report)
{
    return sv_report_has(report, &sv_reviewer_rules[SV_REVIEWER_FAILED]);
}

int sv_reviewer_classify(const sv_project *project, const char *message, sv_reviewer_intent *intent,
                         sv_error *err)
{
    SV_AUTO(sv_user_config) user = {0};
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_JSON cJSON *answer = NULL;
    *intent = (sv_reviewer_intent){0};
    if (sv_user_config_load(&user, err) < 0)
        return -1;
    if (!user.reviewer.command)
        return 0;
    SV_AUTO_FREE char *request = sv_reviewer_request_intent(message);
    if (sv_hook_run(&user.reviewer, project->path, request, &text, err) < 0 ||
        sv_answer_parse(&text, &answer, err) < 0 || sv_answer_read_intent(answer, intent, err) < 0)
        return blame(err);
    return 0;
}
