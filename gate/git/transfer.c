#include "gate/git/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gate/ignore.h"
#include "gate/repository.h"
#include "lib/path.h"
#include "lib/process.h"

/* Processor time for reading what one tip reaches. */
#define LEAST_SECONDS 1
#define BYTES_PER_SECOND (256U << 10)

static const char *const object_files[] = {"[0-9a-f][0-9a-f]/*", "pack/*.pack", "pack/*.idx"};

static bool holds_objects(const char *inside)
{
    for (size_t i = 0; i < SV_COUNT(object_files); i++)
        if (fnmatch(object_files[i], inside, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static int copy_out(const sv_git_transfer *self, const sv_change *change, const char *inside)
{
    SV_AUTO_FREE char *parent = sv_path_parent(inside);
    int result = sv_path_make_dirs(self->scratch.fd, parent, 0700);
    if (result < 0)
        return result;
    SV_AUTO_CLOSE int fd = sv_path_open(self->scratch.fd, inside, O_RDWR | O_CREAT | O_EXCL, 0600);
    return fd < 0 ? fd : sv_version_copy(self->view->journal, &change->now, fd);
}

static int open_source(sv_git_transfer *self, sv_error *err)
{
    if (self->source)
        return 0;
    git_odb_free(SV_STEAL(self->objects));
    sv_scratch_free(&self->scratch);
    if (sv_scratch_open(self->project, &self->scratch, err) < 0)
        return -1;
    SV_AUTO_FREE char *objects = sv_path_join(self->dir->common, "objects");
    for (size_t i = 0; i < self->view->changes.count; i++) {
        const sv_change *change = &self->view->changes.items[i];
        const char *inside = sv_path_beneath(change->path, objects);
        if (!inside || !S_ISREG(change->now.mode) || !holds_objects(inside))
            continue;
        self->bytes += change->now.size;
        int result = copy_out(self, change, inside);
        if (result < 0)
            return sv_error_errno(err, result, "cannot copy %s out of the sandbox", change->path);
    }
    if (git_odb_open(&self->objects, self->scratch.path) < 0 ||
        git_repository_wrap_odb(&self->source, self->objects) < 0)
        return sv_git_error(err, "read", "the sandbox's objects");
    return 0;
}

typedef struct {
    git_oid id;
    git_object_t type;
} link_to;

/* A list and not recursion, since the agent chooses how deep history and trees go. */
typedef struct {
    link_to *links;
    size_t count;
    sv_map found; /* as sv_git_transfer's `checked` */
} walk;

static void walk_free(walk *self)
{
    free(self->links);
    sv_map_free(&self->found);
}

static void follow(walk *self, const git_oid *id, git_object_t type)
{
    *SV_APPEND(self->links, self->count) = (link_to){*id, type};
}

static int follow_tree(walk *self, const git_tree *tree, sv_error *err)
{
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const char *name = git_tree_entry_name(entry);
        if (!sv_path_name_valid(name) || sv_ignore_is_git(name))
            return sv_error_set(err, SV_EXIT_FAILED, "a tree has an entry named '%s'", name);
        /* A submodule's commit is in another repository. */
        if (git_tree_entry_type(entry) != GIT_OBJECT_COMMIT)
            follow(self, git_tree_entry_id(entry), git_tree_entry_type(entry));
    }
    return 0;
}

static int follow_links(walk *self, const git_object *object, sv_error *err)
{
    git_object_t type = git_object_type(object);
    if (type == GIT_OBJECT_TREE)
        return follow_tree(self, (const git_tree *)object, err);
    if (type == GIT_OBJECT_TAG) {
        const git_tag *tag = (const git_tag *)object;
        follow(self, git_tag_target_id(tag), git_tag_target_type(tag));
    } else if (type == GIT_OBJECT_COMMIT) {
        const git_commit *commit = (const git_commit *)object;
        follow(self, git_commit_tree_id(commit), GIT_OBJECT_TREE);
        for (unsigned i = 0; i < git_commit_parentcount(commit); i++)
            follow(self, git_commit_parent_id(commit, i), GIT_OBJECT_COMMIT);
    }
    return 0;
}

/* Gives the object's type. What the real repository has is taken to be whole, as git keeps it. */
static int visit(sv_git_transfer *self, walk *state, const git_oid *id, const char *hex,
                 git_object_t *type, sv_error *err)
{
    size_t size;
    const sv_map_entry *known = sv_map_find(&state->found, hex) ?: sv_map_find(&self->checked, hex);
    if (known)
        *type = (git_object_t)known->count;
    if (known || git_odb_read_header(&size, type, self->real_objects, id) == 0)
        return 0;
    git_object *object = NULL;
    if (!self->source || git_object_lookup(&object, self->source, id, GIT_OBJECT_ANY) < 0)
        return sv_git_error(err, "read the object", hex);
    *type = git_object_type(object);
    sv_map_insert(&state->found, hex)->count = (size_t)*type;
    int result = follow_links(state, object, err);
    git_object_free(object);
    return result;
}

static int check_tip(sv_git_transfer *transfer, const sv_git_tip *tip, sv_error *err)
{
    SV_AUTO(walk) state = {0};
    follow(&state, &tip->id, tip->kind == SV_TIP_OTHER ? GIT_OBJECT_ANY : GIT_OBJECT_COMMIT);
    for (size_t i = 0; i < state.count; i++) {
        link_to link = state.links[i];
        git_object_t type = GIT_OBJECT_INVALID;
        char hex[GIT_OID_HEXSZ + 1];
        git_oid_tostr(hex, sizeof hex, &link.id);
        if (visit(transfer, &state, &link.id, hex, &type, err) < 0)
            return -1;
        if (link.type != GIT_OBJECT_ANY && link.type != type)
            return sv_error_set(err, SV_EXIT_FAILED, "the object %s is not a %s", hex,
                                git_object_type2string(link.type));
    }
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&state.found, &cursor));)
        sv_map_insert(&transfer->checked, entry->key)->count = entry->count;
    return 0;
}

/* libgit2 spins for ever on a loose object that is cut short, so a child tries the reading first.
 */
static int rehearse(sv_git_transfer *transfer, const sv_git_tip *tip, sv_error *err)
{
    pid_t pid = fork();
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start a process");
    if (pid == 0) {
        rlim_t seconds = LEAST_SECONDS + transfer->bytes / BYTES_PER_SECOND;
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
        (void)check_tip(transfer, tip, err);
        _exit(0);
    }
    if (sv_process_wait(pid) > 0)
        return sv_error_set(err, SV_EXIT_FAILED, "one of its objects is too damaged to read");
    return 0;
}

int sv_git_transfer_add(sv_git_transfer *transfer, const sv_git_tip *tip, sv_error *err)
{
    if (!transfer->real_objects && git_repository_odb(&transfer->real_objects, transfer->real) < 0)
        return sv_git_error(err, "read", "the real repository's objects");
    if (!git_odb_exists(transfer->real_objects, &tip->id) &&
        (open_source(transfer, err) < 0 || rehearse(transfer, tip, err) < 0))
        return -1;
    return check_tip(transfer, tip, err);
}

int sv_git_transfer_commit(sv_git_transfer *transfer, sv_error *err)
{
    if (!transfer->checked.table.count)
        return 0;
    git_packbuilder *pack = NULL;
    SV_AUTO_FREE char *packs =
        sv_format("%sobjects/pack", git_repository_commondir(transfer->real));
    (void)mkdir(packs, 0777);
    int result = git_packbuilder_new(&pack, transfer->source);
    size_t cursor = 0;
    for (sv_map_entry *entry; result >= 0 && (entry = sv_map_next(&transfer->checked, &cursor));) {
        git_oid id;
        git_oid_fromstr(&id, entry->key);
        result = git_packbuilder_insert(pack, &id, NULL);
    }
    if (result < 0 || git_packbuilder_write(pack, packs, 0, NULL, NULL) < 0 ||
        git_odb_refresh(transfer->real_objects) < 0)
        result = sv_git_error(err, "write a pack in", packs);
    git_packbuilder_free(pack);
    return SV_MIN(result, 0);
}

void sv_git_transfer_free(sv_git_transfer *transfer)
{
    sv_map_free(&transfer->checked);
    git_repository_free(transfer->source);
    git_odb_free(transfer->objects);
    git_odb_free(transfer->real_objects);
    sv_scratch_free(&transfer->scratch);
}
