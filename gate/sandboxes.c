#include "gate/sandboxes.h"

#include "gate/pending.h"
#include "gate/repository.h"
#include "gate/scratch.h"
#include "lib/file.h"
#include "lib/path.h"

static void summarize(const sv_sandbox *sandbox, sv_summary *summary)
{
    SV_AUTO(sv_candidate) candidate = {0};
    sv_error fault;
    *summary = (sv_summary){.name = sv_strdup(sandbox->name)};
    summary->bytes = sv_dir_usage(sandbox->fd, "");
    if (sv_control_query(sandbox, &summary->view, &fault) < 0 ||
        sv_candidate_cut(sandbox, NULL, &candidate, &fault) < 0) {
        summary->fault = sv_strdup(fault.message);
        return;
    }
    summary->seq = candidate.seq;
    if (candidate.count)
        summary->candidate = sv_hash_format(&candidate.hash);
    summary->changes = candidate.listed;
    summary->conflicts = candidate.conflicts;
    for (size_t i = 0; i < candidate.left_behind_count; i++)
        summary->left_behind_files += candidate.left_behind[i].files;
    summary->own_commits = sv_git_has_own_commits(sandbox, candidate.journal, &candidate.changes);
}

int sv_summary_read(const sv_gate *gate, sv_summary *summary, sv_error *err)
{
    *summary = (sv_summary){0};
    if (sv_gate_recover(gate->sandbox->project, &gate->listener, err) < 0)
        return -1;
    summarize(gate->sandbox, summary);
    return 0;
}

int sv_summaries_read(const sv_project *project, const sv_listener *listener,
                      sv_summaries *summaries, sv_error *err)
{
    SV_AUTO(sv_strings) names = {0};
    *summaries = (sv_summaries){0};
    if (sv_gate_recover(project, listener, err) < 0 ||
        sv_project_list_sandboxes(project, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SV_AUTO(sv_sandbox) sandbox = {0};
        sv_summary *summary = SV_APPEND(summaries->items, summaries->count);
        if (sv_sandbox_open(project, names.items[i], SV_SANDBOX_EXISTING, &sandbox, err) == 0)
            summarize(&sandbox, summary);
        else
            *summary =
                (sv_summary){.name = sv_strdup(names.items[i]), .fault = sv_strdup(err->message)};
    }
    return 0;
}

cJSON *sv_summary_json(const sv_summary *summary)
{
    cJSON *json = cJSON_CreateObject();
    sv_json_add_text(json, "name", summary->name);
    sv_pending_describe_view(&summary->view, json);
    cJSON_AddNumberToObject(json, "journalSeq", (double)summary->seq);
    sv_json_add_text(json, "candidate", *summary->candidate.text ? summary->candidate.text : NULL);
    cJSON_AddNumberToObject(json, "changes", (double)summary->changes);
    cJSON_AddNumberToObject(json, "conflicts", (double)summary->conflicts);
    cJSON_AddNumberToObject(json, "leftBehindFiles", (double)summary->left_behind_files);
    cJSON_AddBoolToObject(json, "ownCommits", summary->own_commits);
    cJSON_AddNumberToObject(json, "bytes", (double)summary->bytes);
    sv_json_add_text(json, "fault", summary->fault);
    return json;
}

cJSON *sv_summaries_json(const sv_project *project, const sv_summaries *summaries)
{
    cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "project", project->path);
    cJSON *list = cJSON_AddArrayToObject(json, "sandboxes");
    for (size_t i = 0; i < summaries->count; i++)
        cJSON_AddItemToArray(list, sv_summary_json(&summaries->items[i]));
    return json;
}

void sv_summary_free(sv_summary *summary)
{
    free(summary->name);
    free(summary->fault);
    sv_control_status_free(&summary->view);
    *summary = (sv_summary){0};
}

void sv_summaries_free(sv_summaries *summaries)
{
    for (size_t i = 0; i < summaries->count; i++)
        sv_summary_free(&summaries->items[i]);
    free(summaries->items);
    *summaries = (sv_summaries){0};
}

int sv_gate_remove(const sv_gate *gate, sv_error *err)
{
    const sv_sandbox *sandbox = gate->sandbox;
    const sv_project *project = sandbox->project;
    if (sv_gate_recover(project, &gate->listener, err) < 0)
        return -1;
    SV_AUTO_CLOSE int lock = sv_control_lock(sandbox, err);
    if (lock < 0)
        return -1;
    int result = sv_scratch_delete(project, project->state_fd,
                                   sv_path_beneath(sandbox->path, project->state_path));
    return result < 0 ? sv_error_errno(err, result, "cannot delete %s", sandbox->path) : 0;
}
