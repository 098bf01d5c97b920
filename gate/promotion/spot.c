#include "gate/promotion/spot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

int sv_cursor_seek(sv_cursor *cursor, const char *path)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    if (cursor->parent && strcmp(parent, cursor->parent) == 0)
        return cursor->fd;
    sv_cursor_free(cursor);
    int fd = sv_path_open(cursor->root, parent, O_PATH | O_DIRECTORY, 0);
    if (fd < 0)
        return fd == -ELOOP || fd == -ENOTDIR ? -ENOENT : fd;
    cursor->parent = SV_STEAL(parent);
    cursor->fd = fd;
    return fd;
}

void sv_cursor_free(sv_cursor *cursor)
{
    if (cursor->parent)
        sv_fd_close(&cursor->fd);
    free(SV_STEAL(cursor->parent));
}

static sv_temporary numbered(const sv_intent *intent, size_t number)
{
    sv_temporary name;
    snprintf(name.text, sizeof name.text, SV_TEMPORARY_PREFIX "%s-%zu", intent->id, number);
    return name;
}

sv_temporary sv_spot_temporary(const sv_intent *intent, const sv_step *step)
{
    return numbered(intent, (size_t)(step - intent->steps));
}

sv_temporary sv_spot_draft(const sv_intent *intent, const sv_step *step)
{
    return numbered(intent, intent->count + (size_t)(step - intent->steps));
}

bool sv_promotion_is_temporary(const char *name)
{
    if (!sv_text_starts(name, SV_TEMPORARY_PREFIX))
        return false;
    const char *id = name + strlen(SV_TEMPORARY_PREFIX);
    if (strspn(id, "0123456789abcdef") != SV_INTENT_ID_LENGTH || id[SV_INTENT_ID_LENGTH] != '-')
        return false;
    const char *index = id + SV_INTENT_ID_LENGTH + 1;
    return *index && !index[strspn(index, "0123456789")];
}

char *sv_spot_renamed(const sv_step *top, const char *name, const sv_step *inner)
{
    return sv_path_join(name, sv_path_beneath(inner->path, top->path));
}

sv_path_state sv_path_state_from_stat(const struct stat *st)
{
    return (sv_path_state){.mode = st->st_mode,
                           .ino = st->st_ino,
                           .size = (uint64_t)st->st_size,
                           .mtime = st->st_mtim,
                           .ctime = st->st_ctim};
}

static bool same_but_for_ctime(const sv_path_state *state, const struct stat *st)
{
    return state->ino == st->st_ino && state->size == (uint64_t)st->st_size &&
           sv_time_compare(state->mtime, st->st_mtim) == 0;
}

bool sv_spot_same_identity(const sv_path_state *state, const struct stat *st)
{
    return same_but_for_ctime(state, st) && sv_time_compare(state->ctime, st->st_ctim) == 0;
}

static int hash_contents(int dir, const char *name, mode_t mode, sv_hash *hash)
{
    if (S_ISLNK(mode)) {
        SV_AUTO_FREE char *target = NULL;
        int result = sv_path_read_link(dir, name, &target);
        if (result == 0)
            *hash = sv_hash_bytes(target, strlen(target));
        return result;
    }
    struct stat st;
    SV_AUTO_CLOSE int fd = sv_file_open(dir, name, &st);
    return fd < 0 ? fd : sv_hash_fd(fd, hash);
}

int sv_spot_hash(int dir, const char *name, const struct stat *st, sv_hash *hash)
{
    sv_path_state before = sv_path_state_from_stat(st);
    struct stat after;
    int result = hash_contents(dir, name, st->st_mode, hash);
    int status = sv_path_stat(dir, name, &after);
    if (status == -ENOENT || (status == 0 && !sv_spot_same_identity(&before, &after)))
        return -ESTALE;
    return status < 0 ? status : result;
}

int sv_spot_exists(int dir, const char *name)
{
    struct stat st;
    int result = sv_path_stat(dir, name, &st);
    return result == 0 ? 1 : result == -ENOENT ? 0 : result;
}

static int same_contents(sv_path_state *state, int dir, const char *name, const struct stat *st)
{
    if (sv_spot_same_identity(state, st))
        return 1;
    if (state->size != (uint64_t)st->st_size)
        return 0;
    sv_hash hash;
    int result = state->hashed ? sv_spot_hash(dir, name, st, &hash) : -EACCES;
    if (result == -EACCES)
        return same_but_for_ctime(state, st);
    if (result < 0)
        return result == -ESTALE ? 0 : result;
    if (!sv_hash_equal(&hash, &state->hash))
        return 0;
    if (same_but_for_ctime(state, st))
        state->ctime = st->st_ctim;
    return 1;
}

mode_t sv_spot_working_mode(const sv_step *step)
{
    return (S_ISDIR(step->old.mode) ? step->old.mode : step->now.mode) | S_IRWXU;
}

int sv_spot_holds(sv_step *step, sv_step_side side, int dir, const char *name)
{
    sv_path_state *state = sv_step_state(step, side);
    struct stat st;
    int result = sv_path_stat(dir, name, &st);
    if (result < 0)
        return result == -ENOENT ? !state->mode : result;
    if (S_ISDIR(state->mode))
        return st.st_mode == state->mode || st.st_mode == sv_spot_working_mode(step);
    if (st.st_mode != state->mode)
        return 0;
    if (side == SV_SIDE_OLD && (st.st_uid != step->uid || st.st_gid != step->gid))
        return 0;
    return same_contents(state, dir, name, &st);
}

int sv_spot_is_staged(sv_step *step, int dir, const char *name)
{
    struct stat st;
    int result = sv_path_stat(dir, name, &st);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    if (!step->now.mode || st.st_ino != step->now.ino)
        return 0;
    return S_ISDIR(step->now.mode) ? S_ISDIR(st.st_mode)
                                   : sv_spot_holds(step, SV_SIDE_NEW, dir, name);
}

int sv_spot_has_no_strangers(const sv_intent *intent, const sv_step *step, sv_step_side side,
                             int dir, const char *name, sv_strings *strangers)
{
    SV_AUTO(sv_strings) names = {0};
    size_t before = strangers->count;
    int result = sv_dir_list(dir, name, &names);
    if (result < 0)
        return result;
    for (size_t i = 0; i < names.count; i++) {
        SV_AUTO_FREE char *path = sv_path_join(step->path, names.items[i]);
        sv_step *known = sv_intent_find(intent, path);
        if (!known || !sv_step_state(known, side)->mode)
            sv_strings_add(strangers, path);
    }
    return strangers->count == before;
}

int sv_spot_chmod(int dir, const char *name, mode_t from, mode_t to, sv_flush *flush)
{
    struct stat st;
    SV_AUTO_CLOSE int fd = sv_path_open(dir, name, O_PATH | O_NOFOLLOW, 0);
    if (fd < 0)
        return fd == -ENOENT ? 0 : fd;
    if (fstat(fd, &st) < 0)
        return -errno;
    if (st.st_mode != from)
        return 0;
    /* Opened first, in case the new mode forbids it. */
    sv_fd_name self = sv_fd_path(fd);
    SV_AUTO_CLOSE int readable = flush ? open(self.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (chmod(self.text, to & ALLPERMS) < 0)
        return -errno;
    int result = 0;
    if (flush)
        result = readable < 0 ? sv_flush_add_name(flush, dir, name) : sv_flush_add(flush, readable);
    return result < 0 ? result : 1;
}
