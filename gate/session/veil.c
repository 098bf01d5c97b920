#include "gate/session/veil.h"

#include <inttypes.h>

#include "lib/file.h"
#include "lib/path.h"

enum {
    REAL_INODE = 'i',
    JOURNAL_NODE = 'n',
};

int sv_veil_load(sv_veil *veil, sv_error *err)
{
    sv_config_free(&veil->config);
    return sv_config_load(veil->sandbox->project->fd, &veil->config, err);
}

void sv_veil_free(sv_veil *veil)
{
    sv_config_free(&veil->config);
    sv_map_free(&veil->files);
}

static bool has_rules(const sv_veil *veil)
{
    return veil->config.deny_read.lines.count ||
           (veil->run_rules && veil->run_rules->lines.count) ||
           (veil->left_out && veil->left_out->count);
}

bool sv_veil_hides_name(const sv_veil *veil, const char *path)
{
    if (!path)
        return false;
    for (size_t i = 0; veil->left_out && i < veil->left_out->count; i++)
        if (sv_path_beneath(path, veil->left_out->items[i]))
            return true;
    return sv_patterns_match(&veil->config.deny_read, path, false) ||
           (veil->run_rules && sv_patterns_match(veil->run_rules, path, false));
}

static void remember(sv_veil *veil, char kind, uint64_t number)
{
    SV_AUTO_FREE char *key = sv_format("%c%" PRIu64, kind, number);
    if (number)
        sv_map_insert(&veil->files, key);
}

static bool is_remembered(const sv_veil *veil, char kind, uint64_t number)
{
    SV_AUTO_FREE char *key = sv_format("%c%" PRIu64, kind, number);
    return sv_map_find(&veil->files, key) != NULL;
}

static int remember_real(void *veil, const sv_walk_entry *entry)
{
    if (S_ISREG(entry->st.st_mode) && sv_veil_hides_name(veil, entry->path))
        remember(veil, REAL_INODE, entry->st.st_ino);
    return 0;
}

/* If the tree cannot be walked, any file may be a hidden one. */
static bool hides_inode(sv_veil *veil, uint64_t inode)
{
    if (!inode)
        return false;
    if (!veil->walked)
        veil->walked = sv_dir_walk(veil->sandbox->project->fd, "", remember_real, veil) == 0;
    return !veil->walked || is_remembered(veil, REAL_INODE, inode);
}

static bool hides_path(sv_veil *veil, const char *path)
{
    struct stat st;
    return path && (sv_veil_hides_name(veil, path) ||
                    (sv_path_stat(veil->sandbox->project->fd, path, &st) == 0 &&
                     S_ISREG(st.st_mode) && st.st_nlink > 1 && hides_inode(veil, st.st_ino)));
}

bool sv_veil_hides_entry(sv_veil *veil, const sv_candidate_entry *entry)
{
    return has_rules(veil) && (hides_path(veil, entry->path) || hides_path(veil, entry->from) ||
                               (entry->change && hides_path(veil, entry->change->from)));
}

static bool is_hidden_file(const void *veil, const char *path, bool is_dir)
{
    return !is_dir && sv_veil_hides_name(veil, path);
}

int sv_veil_load_past(sv_veil *veil, const sv_past *past, sv_error *err)
{
    SV_AUTO(sv_past) hidden = {0};
    if (!has_rules(veil))
        return 0;
    if (sv_past_read(veil->sandbox, past->positions[0], past->positions[1], is_hidden_file, veil,
                     &hidden, err) < 0)
        return -1;
    const sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&hidden.paths, &at));) {
        const sv_past_path *known = entry->value;
        for (size_t i = 0; i < SV_COUNT(known->at); i++)
            if (known->at[i] && S_ISREG(known->at[i]->version.mode))
                remember(veil, JOURNAL_NODE, known->at[i]->node);
    }
    return 0;
}

bool sv_veil_hides_past(sv_veil *veil, const sv_past *past, const char *path)
{
    const sv_past_path *known = sv_map_get(&past->paths, path);
    if (!has_rules(veil))
        return false;
    for (size_t i = 0; known && i < SV_COUNT(known->at); i++) {
        const sv_past_file *file = known->at[i];
        if (file &&
            (hides_path(veil, file->from) || is_remembered(veil, JOURNAL_NODE, file->node) ||
             hides_inode(veil, file->version.ino)))
            return true;
    }
    return hides_path(veil, path);
}
