#include "scorer/cache/key.h"

#include <sys/stat.h>

/* An override's hash may be that of the text which it was made from. */
static sv_hash hash_of(const sv_score_side *side)
{
    if (side->data)
        return sv_hash_bytes(side->data, side->size);
    return side->mode && !S_ISDIR(side->mode) ? side->hash : (sv_hash){0};
}

static void add_difference(sv_hasher *key, const sv_score_file *file, const sv_score_side *side)
{
    if (side == &file->before)
        return;
    sv_hash now = hash_of(side);
    sv_hash before = hash_of(&file->before);
    if (side->mode == file->before.mode && sv_hash_equal(&now, &before))
        return;
    sv_hasher_add_text(key, file->path);
    sv_hasher_add_number(key, side->mode);
    sv_hasher_add(key, now.bytes, SV_HASH_SIZE);
}

static void add_files(sv_hasher *key, const sv_score_input *input, const sv_variant *variant)
{
    SV_AUTO(sv_map) overridden = {0};
    for (size_t i = 0; i < variant->override_count; i++)
        sv_map_insert(&overridden, variant->overrides[i].file->path)->count = i;
    for (const sv_score_file *file = input->files; file < input->files + input->file_count;
         file++) {
        const sv_map_entry *override = sv_map_find(&overridden, file->path);
        if (override)
            add_difference(key, file, &variant->overrides[override->count].contents);
        else
            add_difference(key, file, variant->side == SV_SIDE_BASE ? &file->before : &file->after);
        sv_map_remove(&overridden, file->path);
    }
    /* What is left overrides files that the change does not touch. */
    for (const sv_override *o = variant->overrides; o && overridden.table.count > 0; o++) {
        if (sv_map_find(&overridden, o->file->path))
            add_difference(key, o->file, &o->contents);
        sv_map_remove(&overridden, o->file->path);
    }
}

static void add_check(sv_hasher *key, const sv_check *check)
{
    sv_hasher_add_number(key, check->kind);
    sv_hasher_add_text(key, check->script);
}

sv_hash sv_run_key(sv_exam *exam, const sv_check *check, const sv_variant *variant)
{
    sv_hasher key;
    sv_runs_start_key(&exam->runs, exam->input, &key);
    sv_hasher_add_number(&key, exam->plan.env.count);
    for (size_t i = 0; i < exam->plan.env.count; i++)
        sv_hasher_add_text(&key, exam->plan.env.items[i]);
    for (size_t i = 0; exam->build_works && !variant->bare && i < exam->plan.count; i++)
        if (exam->plan.checks[i].kind == SV_CHECK_BUILD)
            add_check(&key, &exam->plan.checks[i]);
    add_check(&key, check);
    add_files(&key, exam->input, variant);
    return sv_hasher_finish(&key);
}
