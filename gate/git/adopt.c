#include "gate/git/adopt.h"

#include <string.h>

#include "lib/path.h"
#include "lib/text.h"

#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

/* libgit2's own walk fails where the history of a shallow clone ends. */
static bool reaches_by_hand(git_repository *repository, const git_oid *tip, const git_oid *id)
{
    SV_AUTO(sv_map) seen = {0};
    SV_AUTO_FREE git_oid *queue = NULL;
    size_t count = 0;
    *SV_APPEND(queue, count) = *tip;
    for (size_t i = 0; i < count; i++) {
        git_commit *commit = NULL;
        if (git_oid_equal(&queue[i], id))
            return true;
        if (sv_map_insert(&seen, git_oid_tostr_s(&queue[i]))->count++ ||
            git_commit_lookup(&commit, repository, &queue[i]) < 0)
            continue;
        for (unsigned parent = 0; parent < git_commit_parentcount(commit); parent++)
            *SV_APPEND(queue, count) = *git_commit_parent_id(commit, parent);
        git_commit_free(commit);
    }
    return false;
}

bool sv_git_reaches(git_repository *repository, const git_oid *tip, const git_oid *id)
{
    if (git_oid_equal(tip, id))
        return true;
    /* In a shallow clone libgit2 would fail at the boundary, and leak as it does. */
    int found = git_repository_is_shallow(repository) == 1
                    ? -1
                    : git_graph_descendant_of(repository, tip, id);
    return found < 0 ? reaches_by_hand(repository, tip, id) : found;
}

/* The agent names its branches, and git allows `$(` and `;` in a name. */
static char *quoted(const char *word)
{
    return sv_text_to_shell(word, "");
}

static char *git_for(const sv_project *project, git_repository *real)
{
    const char *top = git_repository_workdir(real) ?: git_repository_path(real);
    SV_AUTO_FREE char *path = sv_memdup(top, strlen(top) - 1);
    if (strcmp(path, project->path) == 0)
        return sv_strdup("git");
    SV_AUTO_FREE char *word = quoted(path);
    return sv_format("git -C %s", word);
}

static bool is_checked_out(git_repository *real, const sv_git_tip *tip)
{
    git_reference *head = NULL;
    if (git_reference_lookup(&head, real, "HEAD") < 0)
        return false;
    bool same = strcmp(git_reference_symbolic_target(head) ?: "HEAD", tip->ref) == 0;
    git_reference_free(head);
    return same;
}

char *sv_git_adopt_command(const sv_sandbox *sandbox, git_repository *real, const sv_git_tip *tip,
                           const char *ref)
{
    SV_AUTO_FREE char *git = git_for(sandbox->project, real);
    SV_AUTO_FREE char *from = quoted(ref);
    if (tip->kind == SV_TIP_STASH)
        return sv_format("%s stash store -m sentvibe %s", git, from);
    git_oid theirs;
    bool exists = git_reference_name_to_id(&theirs, real, tip->ref) == 0;
    bool ahead = !exists || sv_git_reaches(real, &tip->id, &theirs);
    /* A promotion has put the files there already, and a plain merge would refuse to touch them.
     * Neither command may replace what a person has staged, as a plain reset would. */
    bool current = is_checked_out(real, tip);
    if (current && ahead)
        return sv_format("%s read-tree -i -m %s %s && %s reset --soft %s", git,
                         exists ? "HEAD" : EMPTY_TREE, from, git, from);
    if (current)
        return sv_format("%s diff --cached --stat --exit-code && %s add -A && "
                         "%s merge --autostash %s",
                         git, git, git, from);
    if (tip->kind == SV_TIP_OTHER && !exists) {
        SV_AUTO_FREE char *name = quoted(tip->ref);
        return sv_format("%s update-ref %s %s", git, name, from);
    }
    bool keeps_name = tip->kind == SV_TIP_BRANCH && ahead && *tip->name != '-';
    SV_AUTO_FREE char *name = quoted(tip->name);
    if (keeps_name && exists)
        return sv_format("%s fetch . %s:%s", git, from, name);
    SV_AUTO_FREE char *apart = sv_format("from-%s", ref + strlen(SV_GIT_IMPORTS "/"));
    SV_AUTO_FREE char *other = quoted(apart);
    return sv_format("%s branch %s %s", git, keeps_name ? name : other, from);
}
