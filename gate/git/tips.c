#include "gate/git/tips.h"

#include <errno.h>
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"

#define NAME_DIGITS 12
#define CHECKOUT "checkout: moving from "

/* Copies of what is elsewhere, and git's own bookkeeping. Stashes come from their log. */
static const char *const not_work[] = {"refs/remotes", "refs/prefetch", "refs/bisect", "refs/stash",
                                       SV_GIT_IMPORTS};

typedef struct {
    const sv_git_view *view;
    const sv_git_dir *dir;
    sv_git_tips *tips;
    sv_buf base_text;
    sv_map base_packed;
} lister;

static void lister_free(lister *self)
{
    sv_buf_free(&self->base_text);
    sv_map_free(&self->base_packed);
}

static bool starts_with_id(const char *text)
{
    return strspn(text, "0123456789abcdefABCDEF") >= GIT_OID_HEXSZ;
}

static bool same_id(const char *a, const char *b)
{
    return a && b && strncmp(a, b, GIT_OID_HEXSZ) == 0;
}

void sv_git_parse_packed(sv_buf *text, sv_map *refs)
{
    char *rest = NULL;
    for (char *line = text->size ? strtok_r(text->data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *space = strchr(line, ' ');
        if (space && starts_with_id(line))
            sv_map_insert(refs, space + 1)->value = line;
    }
}

char *sv_git_parse_head(const sv_buf *text)
{
    if (!sv_text_starts(sv_buf_text(text), "ref: "))
        return NULL;
    const char *name = text->data + strlen("ref: ");
    return sv_memdup(name, strcspn(name, "\r\n"));
}

static void add(lister *self, sv_git_tip_kind kind, const char *ref, const char *name,
                const char *id)
{
    sv_git_tip *tip = SV_APPEND(self->tips->items, self->tips->count);
    *tip = (sv_git_tip){.kind = kind, .ref = sv_strdup(ref), .name = sv_strdup(name)};
    git_oid_fromstrn(&tip->id, id, GIT_OID_HEXSZ);
}

/* A base that was not kept reads as nothing, and then more is imported than need be. */
static void read_base(const lister *self, const char *path, sv_buf *out)
{
    sv_change change;
    if (sv_changes_find(self->view->journal, path, &change))
        (void)sv_git_read_version(self->view, &change.base, out);
}

static void add_ref(lister *self, const char *ref, const char *id)
{
    for (size_t i = 0; i < SV_COUNT(not_work); i++)
        if (sv_path_beneath(ref, not_work[i]))
            return;
    if (!sv_text_starts(ref, "refs/") || !sv_path_valid(ref) || sv_text_ends(ref, ".lock"))
        return;
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO_FREE char *path = sv_path_join(self->dir->common, ref);
    read_base(self, path, &base);
    if (same_id(id, base.data) || same_id(id, sv_map_get(&self->base_packed, ref)))
        return;
    const char *branch = sv_path_beneath(ref, "refs/heads");
    add(self, branch ? SV_TIP_BRANCH : SV_TIP_OTHER, ref, branch ? branch : ref + strlen("refs/"),
        id);
}

static void add_packed(lister *self, sv_buf *text)
{
    SV_AUTO(sv_map) refs = {0};
    sv_git_parse_packed(text, &refs);
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&refs, &cursor));) {
        sv_change loose;
        SV_AUTO_FREE char *path = sv_path_join(self->dir->common, entry->key);
        if (!sv_changes_find(self->view->journal, path, &loose) || !S_ISREG(loose.now.mode) ||
            !loose.seq)
            add_ref(self, entry->key, entry->value);
    }
}

static void add_stash(lister *self, const char *text)
{
    SV_AUTO_FREE char *id = sv_memdup(text, GIT_OID_HEXSZ);
    SV_AUTO_FREE char *name = sv_format("stash-%.*s", NAME_DIGITS, id);
    for (size_t i = 0; i < self->tips->count; i++)
        if (strcmp(self->tips->items[i].name, name) == 0)
            return;
    SV_AUTO(sv_buf) known = {0};
    SV_AUTO_FREE char *log = sv_path_join(self->dir->common, "logs/refs/stash");
    read_base(self, log, &known);
    (void)sv_git_read_real(self->view, log, &known);
    if (!strstr(sv_buf_text(&known), id))
        add(self, SV_TIP_STASH, "refs/stash", name, id);
}

/* Each line starts with the stash before and the stash itself. */
static void add_stash_log(lister *self, sv_buf *text)
{
    char *rest = NULL;
    for (char *line = text->size ? strtok_r(text->data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *space = strchr(line, ' ');
        if (space && starts_with_id(space + 1))
            add_stash(self, space + 1);
    }
}

static void add_head(lister *self, const char *path, const char *id)
{
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    SV_AUTO_FREE char *other = sv_format("HEAD-%s", sv_path_name(parent));
    const char *name = strcmp(parent, self->dir->own) == 0 ? "HEAD" : other;
    read_base(self, path, &base);
    if (!same_id(id, base.data))
        add(self, SV_TIP_HEAD, name, name, id);
}

/* Only HEAD's log remembers commits that were made on a detached HEAD and then left. A line has the
 * commit before, the commit after, and past a tab the reason. */
static void add_left_heads(lister *self, const sv_change *change, sv_buf *text)
{
    SV_AUTO(sv_buf) base = {0};
    read_base(self, change->path, &base);
    bool worked = false;
    char *rest = NULL;
    for (char *line = text->size ? strtok_r(text->data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *reason = strchr(line, '\t');
        bool leaves = reason && sv_text_starts(reason + 1, CHECKOUT);
        if (leaves && worked && starts_with_id(line) &&
            same_id(line, reason + 1 + strlen(CHECKOUT)) &&
            !same_id(line, line + GIT_OID_HEXSZ + 1) && !strstr(sv_buf_text(&base), line)) {
            SV_AUTO_FREE char *name = sv_format("left-%.*s", NAME_DIGITS, line);
            add(self, SV_TIP_HEAD, name, name, line);
        }
        worked = !leaves;
    }
}

static bool is_head(const char *inside)
{
    const char *worktree = sv_path_beneath(inside, "worktrees");
    const char *slash = worktree ? strchr(worktree, '/') : NULL;
    return strcmp(slash ? slash + 1 : inside, "HEAD") == 0;
}

static int add_file(lister *self, const sv_change *change, const char *inside)
{
    bool packed = strcmp(inside, "packed-refs") == 0;
    bool stashes = strcmp(inside, "logs/refs/stash") == 0;
    const char *own = sv_path_beneath(change->path, self->dir->own);
    bool moves = own && strcmp(own, "logs/HEAD") == 0;
    if (!packed && !stashes && !moves && !is_head(inside) && !sv_path_beneath(inside, "refs"))
        return 0;
    SV_AUTO(sv_buf) text = {0};
    int result = sv_git_read_version(self->view, &change->now, &text);
    if (result < 0)
        return result;
    if (packed)
        add_packed(self, &text);
    else if (stashes)
        add_stash_log(self, &text);
    else if (moves)
        add_left_heads(self, change, &text);
    else if (!starts_with_id(sv_buf_text(&text)))
        return 0;
    else if (is_head(inside))
        add_head(self, change->path, text.data);
    else if (strcmp(inside, "refs/stash") == 0)
        add_stash(self, text.data);
    else
        add_ref(self, inside, text.data);
    return 0;
}

int sv_git_tips_list(const sv_git_view *view, const sv_git_dir *dir, sv_git_tips *tips,
                     sv_error *err)
{
    SV_AUTO(lister) self = {.view = view, .dir = dir, .tips = tips};
    SV_AUTO_FREE char *packed = sv_path_join(dir->common, "packed-refs");
    read_base(&self, packed, &self.base_text);
    sv_git_parse_packed(&self.base_text, &self.base_packed);
    for (size_t i = 0; i < view->changes.count; i++) {
        const sv_change *change = &view->changes.items[i];
        const char *inside = sv_path_beneath(change->path, dir->common);
        if (!inside || !S_ISREG(change->now.mode) || !change->seq)
            continue;
        if (sv_path_beneath(inside, "reftable"))
            return sv_error_set(err, SV_EXIT_FAILED, "libgit2 cannot read refs in a reftable");
        int result = add_file(&self, change, inside);
        if (result < 0)
            return sv_error_errno(err, result, "cannot read %s in the sandbox", change->path);
    }
    return 0;
}

void sv_git_tips_free(sv_git_tips *tips)
{
    for (size_t i = 0; i < tips->count; i++) {
        free(tips->items[i].ref);
        free(tips->items[i].name);
    }
    free(tips->items);
    *tips = (sv_git_tips){0};
}
