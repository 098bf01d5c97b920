#include "scorer/rules/study.h"

#include <iconv.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define SAMPLE_LIMIT (256U << 10)
#define HEADER_SIZE 600
#define MINIFIED_LINE 300 /* on average */

/* iconv reads the byte-order mark. Text that holds a NUL, or does not convert, is binary. */
static sv_source from_utf16(const sv_score_side *side)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return (sv_source){0};
    size_t left = side->size;
    size_t room = 2 * left;
    SV_AUTO_FREE char *text = sv_alloc(room + 1);
    char *in = (char *)side->data;
    char *out = text;
    size_t result = iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    size_t size = (size_t)(out - text);
    if (result == (size_t)-1 || strlen(text) != size)
        return (sv_source){0};
    char *decoded = SV_STEAL(text);
    return (sv_source){.text = decoded, .size = size, .decoded = decoded};
}

static sv_source source_of(const sv_score_side *side)
{
    if (!S_ISREG(side->mode) || !side->data)
        return (sv_source){0};
    if (sv_text_starts(side->data, "\xff\xfe") || sv_text_starts(side->data, "\xfe\xff"))
        return from_utf16(side);
    if (sv_text_is_binary(side->data, side->size))
        return (sv_source){0};
    size_t mark = sv_text_starts(side->data, SV_BYTE_ORDER_MARK) ? strlen(SV_BYTE_ORDER_MARK) : 0;
    return (sv_source){.text = side->data + mark, .size = side->size - mark};
}

static bool is_generated(const char *path, const char *text, size_t size)
{
    if (sv_role_lies_in(path, "vendor _vendor vendored third_party third-party thirdparty 3rdparty "
                              "node_modules dist") ||
        strstr(sv_path_name(path), ".min."))
        return true;
    if (!text)
        return false;
    SV_AUTO_FREE char *header = sv_memdup(text, SV_MIN(size, HEADER_SIZE));
    size_t lines = 1;
    for (const char *at = text;
         lines * MINIFIED_LINE < size && (at = memchr(at, '\n', size - (size_t)(at - text))); at++)
        lines++;
    return lines * MINIFIED_LINE < size || strstr(header, "@generated") ||
           (strcasestr(header, "generated") && strcasestr(header, "do not edit"));
}

static void classify(sv_specimen *specimen)
{
    specimen->before = source_of(specimen->origin);
    specimen->after = source_of(&specimen->file->after);
    const sv_source *latest = specimen->after.text ? &specimen->after : &specimen->before;
    specimen->language = sv_language_detect(specimen->path, latest->text);
    specimen->role = sv_role_detect(specimen->path, latest->text);
    specimen->generated = is_generated(specimen->path, latest->text, latest->size);
}

void sv_study_open(sv_study *study, const sv_score_input *input, sv_report *report)
{
    *study = (sv_study){.input = input, .report = report};
    study->specimens = sv_realloc(NULL, input->file_count + 1, sizeof *study->specimens);
    for (size_t i = 0; i < input->file_count; i++) {
        const sv_score_file *file = &input->files[i];
        if ((!file->before.mode || S_ISDIR(file->before.mode)) &&
            (!file->after.mode || S_ISDIR(file->after.mode)))
            continue;
        sv_specimen *specimen = &study->specimens[study->count++];
        *specimen = (sv_specimen){.file = file, .path = file->path, .origin = &file->before};
        sv_map_insert(&study->by_path, file->path)->value = specimen;
    }
    for (size_t i = 0; i < study->count; i++) {
        sv_specimen *specimen = &study->specimens[i];
        const sv_score_file *file = specimen->file;
        sv_specimen *from = file->from ? sv_map_get(&study->by_path, file->from) : NULL;
        if (from && !file->before.mode) {
            specimen->origin = &from->file->before;
            from->moved_away = !from->file->after.mode;
        }
        classify(specimen);
    }
}

bool sv_specimen_is_code(const sv_specimen *specimen)
{
    return specimen->language && specimen->language->code;
}

bool sv_specimen_is_c(const sv_specimen *specimen)
{
    return specimen->language->lexing & SV_LEX_PREPROCESSOR;
}

void sv_study_read(sv_study *study)
{
    for (size_t i = 0; i < study->count; i++) {
        sv_specimen *specimen = &study->specimens[i];
        sv_source *old = &specimen->before;
        sv_source *new = &specimen->after;
        if (!specimen->moved_away)
            sv_line_diff_compute(old->text, old->size, new->text, new->size, &specimen->diff);
        if (!sv_specimen_is_code(specimen))
            continue;
        sv_tokens_read(specimen->language, old->text, old->size, SV_TOKENS_CODE, &old->tokens);
        sv_tokens_read(specimen->language, new->text, new->size, SV_TOKENS_CODE, &new->tokens);
    }
}

void sv_study_free(sv_study *study)
{
    for (size_t i = 0; i < study->count; i++) {
        sv_tokens_free(&study->specimens[i].before.tokens);
        sv_tokens_free(&study->specimens[i].after.tokens);
        sv_line_diff_free(&study->specimens[i].diff);
        free(study->specimens[i].before.decoded);
        free(study->specimens[i].after.decoded);
    }
    free(study->specimens);
    sv_map_free(&study->by_path);
}

bool sv_study_read_base(const sv_study *study, const char *path, sv_buf *text)
{
    return !sv_patterns_match(&study->input->config->deny_read, path, false) &&
           sv_file_read(study->input->base, path, SAMPLE_LIMIT, text) >= 0 && text->size &&
           !sv_text_is_binary(text->data, text->size) &&
           !is_generated(path, text->data, text->size);
}

bool sv_study_read_file(const sv_study *study, const char *path, bool after, sv_buf *text)
{
    const sv_specimen *specimen = sv_map_get(&study->by_path, path);
    if (!specimen)
        return !sv_patterns_match(&study->input->config->deny_read, path, false) &&
               sv_file_read(study->input->base, path, SAMPLE_LIMIT, text) >= 0;
    const sv_source *source = after ? &specimen->after : &specimen->before;
    if (!source->text || !sv_study_has_file(study, path, after))
        return false;
    sv_buf_add(text, source->text, source->size);
    return true;
}

bool sv_study_has_file(const sv_study *study, const char *path, bool after)
{
    const sv_specimen *specimen = sv_map_get(&study->by_path, path);
    if (specimen)
        return S_ISREG(after ? specimen->file->after.mode : specimen->file->before.mode);
    struct stat st;
    return sv_path_valid(path) && sv_path_stat(study->input->base, path, &st) >= 0 &&
           S_ISREG(st.st_mode);
}

bool sv_source_line_holds(const sv_line *line, const char *text)
{
    return memmem(line->text, line->size, text, strlen(text)) != NULL;
}

char *sv_study_resolve(const char *dir, const char *relative)
{
    SV_AUTO_FREE char *names = sv_strdup(relative);
    SV_AUTO_FREE char *path = sv_strdup(dir);
    char *rest = NULL;
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (strcmp(name, ".") == 0)
            continue;
        bool up = strcmp(name, "..") == 0;
        if (up && !*path)
            return NULL;
        SV_AUTO_FREE char *old = path;
        path = up ? sv_path_parent(old) : sv_path_join(old, name);
    }
    return SV_STEAL(path);
}
