#include "gate/session/veil.h"

#include "jail/policy.h"
#include "lib/file.h"
#include "lib/path.h"

int sv_veil_load(sv_veil *veil, sv_error *err)
{
    sv_config_free(&veil->config);
    if (!veil->left_out) {
        sv_policy_list_secrets_in(veil->sandbox->project->path, &veil->credentials);
        veil->left_out = &veil->credentials;
    }
    return sv_config_load(veil->sandbox->project->fd, &veil->config, err);
}

void sv_veil_free(sv_veil *veil)
{
    sv_config_free(&veil->config);
    sv_strings_free(&veil->credentials);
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

static char *inode_key(const struct stat *st)
{
    return sv_format("%ju:%ju", (uintmax_t)st->st_dev, (uintmax_t)st->st_ino);
}

static int note_link(void *context, const sv_walk_entry *entry)
{
    sv_veil *veil = context;
    if (!S_ISREG(entry->st.st_mode) || entry->st.st_nlink < 2 ||
        !sv_veil_hides_name(veil, entry->path))
        return 0;
    SV_AUTO_FREE char *key = inode_key(&entry->st);
    sv_map_insert(&veil->files, key);
    return 0;
}

/* If the tree cannot be walked, any file may be a hidden one. */
static bool hides_inode(sv_veil *veil, const struct stat *st)
{
    SV_AUTO_FREE char *key = inode_key(st);
    if (!veil->walked)
        veil->walked = sv_dir_walk(veil->sandbox->project->fd, "", note_link, veil) == 0;
    return !veil->walked || sv_map_find(&veil->files, key);
}

static bool hides_path(sv_veil *veil, const char *path)
{
    struct stat st;
    return path && (sv_veil_hides_name(veil, path) ||
                    (sv_path_stat(veil->sandbox->project->fd, path, &st) == 0 &&
                     S_ISREG(st.st_mode) && st.st_nlink > 1 && hides_inode(veil, &st)));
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

/* The journal takes all of a file's names over together, and may be the only one left to know that
 * they were linked. There the same contents tell so. */
static bool name_contents(const sv_past *past, const sv_past_file *file, sv_hash_text *name)
{
    sv_hash hash;
    if (!S_ISREG(file->version.mode) || !file->version.size ||
        sv_version_hash(past->journal, &file->version, &hash) < 0)
        return false;
    *name = sv_hash_format(&hash);
    return true;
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
        sv_hash_text name;
        for (size_t i = 0; i < SV_COUNT(known->at); i++)
            if (name_contents(&hidden, known->at[i], &name))
                sv_map_insert(&veil->files, name.text);
    }
    return 0;
}

bool sv_veil_hides_past(sv_veil *veil, const sv_past *past, const char *path)
{
    const sv_past_path *known = sv_map_get(&past->paths, path);
    if (!has_rules(veil))
        return false;
    for (size_t i = 0; known && i < SV_COUNT(known->at); i++) {
        sv_hash_text name;
        if (hides_path(veil, known->at[i]->from) ||
            (veil->files.table.count && name_contents(past, known->at[i], &name) &&
             sv_map_find(&veil->files, name.text)))
            return true;
    }
    return hides_path(veil, path);
}
