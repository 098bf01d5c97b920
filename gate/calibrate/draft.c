#include "gate/calibrate/draft.h"

#include <string.h>

#include "journal/edit.h"
#include "journal/overlay.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/evidence/embedded.h"
#include "scorer/input.h"
#include "scorer/source/lexer.h"

sv_draft_file *sv_draft_find(const sv_draft *draft, const char *path)
{
    for (size_t i = 0; i < draft->count; i++)
        if (strcmp(draft->items[i].path, path) == 0)
            return &draft->items[i];
    return NULL;
}

sv_draft_file *sv_draft_put(sv_draft *draft, const char *path, mode_t mode, const char *data,
                            size_t size)
{
    sv_draft_file *file = sv_draft_find(draft, path);
    if (!file) {
        file = SV_APPEND(draft->items, draft->count);
        file->path = sv_strdup(path);
    }
    file->mode = mode;
    sv_buf_free(&file->data);
    if (size)
        sv_buf_add(&file->data, data, size);
    return file;
}

void sv_draft_write(sv_draft *draft, const char *path, const char *text)
{
    struct stat st;
    const sv_draft_file *file = sv_draft_find(draft, path);
    mode_t mode = file ? file->mode : sv_path_stat(draft->base, path, &st) == 0 ? st.st_mode : 0;
    sv_draft_put(draft, path, S_ISREG(mode) ? mode : S_IFREG | 0644, text, strlen(text));
}

static void free_file(sv_draft_file *file)
{
    free(file->path);
    free(file->from);
    sv_buf_free(&file->data);
}

void sv_draft_revert(sv_draft *draft, const char *path)
{
    sv_draft_file *file = sv_draft_find(draft, path);
    if (!file)
        return;
    free_file(file);
    draft->count--;
    memmove(file, file + 1, (size_t)(draft->items + draft->count - file) * sizeof *file);
    draft->items[draft->count] = (sv_draft_file){0};
}

sv_draft sv_draft_copy(const sv_draft *draft)
{
    sv_draft copy = {.base = draft->base};
    for (size_t i = 0; i < draft->count; i++) {
        const sv_draft_file *file = &draft->items[i];
        sv_draft_put(&copy, file->path, file->mode, file->data.data, file->data.size)->from =
            sv_strdup(file->from);
    }
    return copy;
}

void sv_draft_free(sv_draft *draft)
{
    for (size_t i = 0; i < draft->count; i++)
        free_file(&draft->items[i]);
    free(draft->items);
    *draft = (sv_draft){.base = draft->base};
}

static char *as_text(const sv_buf *data)
{
    const char *text = sv_buf_text(data);
    return data->size <= SV_SCORE_MAX_FILE && strlen(text) == data->size ? sv_strdup(text) : NULL;
}

char *sv_draft_read_base(const sv_draft *draft, const char *path)
{
    SV_AUTO(sv_buf) data = {0};
    return sv_file_read(draft->base, path, SV_SCORE_MAX_FILE, &data) < 0 ? NULL : as_text(&data);
}

char *sv_draft_read(const sv_draft *draft, const char *path)
{
    const sv_draft_file *file = sv_draft_find(draft, path);
    if (!file)
        return sv_draft_read_base(draft, path);
    return S_ISREG(file->mode) ? as_text(&file->data) : NULL;
}

sv_role sv_draft_role(const sv_draft *draft, const char *path)
{
    SV_AUTO_FREE char *text = sv_draft_read(draft, path) ?: sv_draft_read_base(draft, path);
    return sv_role_detect(path, text);
}

bool sv_draft_alters(const sv_draft *draft, const sv_draft_file *file, sv_role role)
{
    if (sv_draft_role(draft, file->path) != role)
        return false;
    SV_AUTO_FREE char *before = sv_draft_read_base(draft, file->path);
    SV_AUTO_FREE char *after = sv_draft_read(draft, file->path);
    const sv_language *language = sv_language_detect(file->path, after ?: before);
    if (!language || !before || !after)
        return true;
    /* Tests that live in a source file are not its source. */
    SV_AUTO_FREE char *old = sv_embedded_blank(role == SV_ROLE_SOURCE ? language : NULL, before);
    SV_AUTO_FREE char *new = sv_embedded_blank(role == SV_ROLE_SOURCE ? language : NULL, after);
    return !sv_tokens_same_code(language, old, strlen(old), new, strlen(new));
}

bool sv_draft_alters_any(const sv_draft *draft, sv_role role)
{
    for (size_t i = 0; i < draft->count; i++)
        if (sv_draft_alters(draft, &draft->items[i], role))
            return true;
    return false;
}

static int put(sv_overlay *overlay, const char *path, mode_t mode, const sv_buf *data,
               sv_error *err)
{
    sv_edit edit = {.kind = SV_EDIT_PUT, .path = path, .mode = mode};
    if (data) {
        edit.data = sv_buf_text(data);
        edit.size = data->size;
    }
    return sv_edit_apply(overlay, &edit, 1, err);
}

/* The gate knows a rename by the journal, so it must be a real one, edited in place. Putting the
 * file first makes its directories. Returns false if it has to be a deletion and an addition. */
static bool move(sv_overlay *overlay, const sv_draft_file *file)
{
    sv_error ignored;
    sv_node *node = NULL;
    return put(overlay, file->path, file->mode, NULL, &ignored) == 0 &&
           sv_overlay_rename(overlay, file->from, file->path, 0) >= 0 &&
           sv_overlay_pin(overlay, file->path, SV_PIN_WHOLE, &node) >= 0 &&
           sv_overlay_truncate(overlay, node, 0) >= 0 &&
           (!file->data.size ||
            sv_overlay_write(overlay, node, file->data.data, file->data.size, 0) >= 0);
}

/* As git does. */
static void remove_emptied(sv_overlay *overlay, const char *path)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    if (*parent && sv_overlay_remove(overlay, parent, true) >= 0)
        remove_emptied(overlay, parent);
}

static int enact(const sv_draft *draft, sv_overlay *overlay, sv_error *err)
{
    SV_AUTO_FREE bool *moved = sv_alloc(draft->count + 1);
    for (size_t i = 0; i < draft->count; i++) {
        const sv_draft_file *file = &draft->items[i];
        const sv_draft_file *old = file->from ? sv_draft_find(draft, file->from) : NULL;
        moved[i] = file->mode && old && !old->mode && move(overlay, file);
    }
    /* Deletions go first, as a file may be in the way of another's directory. */
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->items[i].mode)
            continue;
        if (put(overlay, draft->items[i].path, 0, NULL, err) < 0)
            return -1;
        remove_emptied(overlay, draft->items[i].path);
    }
    for (size_t i = 0; i < draft->count; i++) {
        const sv_draft_file *file = &draft->items[i];
        if (file->mode && !moved[i] && put(overlay, file->path, file->mode, &file->data, err) < 0)
            return -1;
    }
    return 0;
}

int sv_draft_enact(const sv_draft *draft, const sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    int lock = sv_journal_lock(sandbox->fd, SV_SANDBOX_JOURNAL, err);
    if (lock < 0 ||
        sv_journal_open_locked(sandbox->fd, SV_SANDBOX_JOURNAL, lock, &journal, err) < 0)
        return -1;
    SV_AUTO(sv_overlay) overlay = {0};
    sv_overlay_init(&overlay, journal, draft->base, (sv_overlay_options){.keeps_bases = true});
    return enact(draft, &overlay, err) < 0 ? -1 : sv_journal_finish(journal, err);
}
