#include "scorer/checks/subject.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/table.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"
#include "scorer/source/scan.h"

static bool present(const sv_score_side *side)
{
    return side->mode != 0 && !S_ISDIR(side->mode);
}

static bool loaded(const sv_score_side *side)
{
    return S_ISREG(side->mode) && side->data;
}

static bool only_comments_changed(const sv_score_file *file, const sv_language *language)
{
    const sv_score_side *before = &file->before;
    const sv_score_side *after = &file->after;
    return language && loaded(before) && loaded(after) && before->mode == after->mode &&
           sv_tokens_same_code(language, before->data, before->size, after->data, after->size);
}

/* ab_test.py, commands/test.js or src/spec/parser.js. Taken for a test, it would need no witness,
 * and go back to its old version together with the tests that judge it. */
static bool only_named_as_test(const sv_subject *subject)
{
    static const char surely[] =
        "\\A(?:spec/|tests?[._-])|\\.(?:test|spec)[.-]|conftest|util|helper|setup|support|common|"
        "data|cases|(?:\\A|/)(?:_*(?:[Tt]ests?|mocks|snapshots|fixtures)_*|e2e|testsuite|unittests|"
        "test-d)/";
    static const char testing[] =
        "(?i)assert|expect|should|mock|fixture|(?:py|unit|doc)test|TestCase|\\bdef test|"
        "\\b(?:it|test|describe|suite|before\\w*)[.(]|[\"'](?:tape?|ava|node:test)[\"']";
    sv_language_id id = subject->language->id;
    return (id == SV_LANG_PYTHON || id == SV_LANG_JAVASCRIPT || id == SV_LANG_TYPESCRIPT) &&
           *subject->before && !sv_scan_finds(surely, subject->path) &&
           !sv_scan_finds(testing, subject->before);
}

static sv_subject describe(const sv_score_file *file, const sv_score_side *before)
{
    sv_subject subject = {
        .file = file,
        .path = file->path,
        .before = loaded(before) ? before->data : "",
        .after = loaded(&file->after) ? file->after.data : "",
        .existed = present(before),
        .exists = present(&file->after),
    };
    /* The base decides what a file is, or a new #! line could make it something else. */
    const char *text = *subject.before ? subject.before : subject.after;
    subject.language = sv_language_detect(file->path, text);
    subject.role = sv_role_detect(file->path, text);
    if (subject.role == SV_ROLE_TEST && only_named_as_test(&subject))
        subject.role = SV_ROLE_SOURCE;
    subject.inert = subject.role == SV_ROLE_PROSE || only_comments_changed(file, subject.language);
    return subject;
}

void sv_subjects_collect(const sv_score_input *input, sv_subjects *subjects)
{
    /* An entry's count is 1 + the index of its file. */
    SV_AUTO(sv_map) by_path = {0};
    SV_AUTO(sv_map) old_paths = {0};
    for (size_t i = 0; i < input->file_count; i++) {
        sv_map_insert(&by_path, input->files[i].path)->count = i + 1;
        if (input->files[i].from)
            sv_map_insert(&old_paths, input->files[i].from);
    }

    for (size_t i = 0; i < input->file_count; i++) {
        const sv_score_file *file = &input->files[i];
        if (!present(&file->before) && !present(&file->after))
            continue;
        const sv_map_entry *origin = file->from ? sv_map_find(&by_path, file->from) : NULL;
        sv_subject *subject = SV_APPEND(subjects->items, subjects->count);
        *subject = describe(file, origin ? &input->files[origin->count - 1].before : &file->before);
        subject->moved_away = !subject->exists && sv_map_find(&old_paths, file->path);
    }
}

void sv_subjects_free(sv_subjects *subjects)
{
    free(subjects->items);
    *subjects = (sv_subjects){0};
}

bool sv_subject_unread(const sv_subject *subject)
{
    return subject->role == SV_ROLE_PROSE && !subject->readers;
}

bool sv_subject_tests(const sv_subject *subject)
{
    return subject->role == SV_ROLE_TEST || subject->role == SV_ROLE_FIXTURE;
}

bool sv_subjects_alter_code(const sv_subjects *subjects)
{
    for (size_t i = 0; i < subjects->count; i++)
        if (!subjects->items[i].inert && !sv_subject_tests(&subjects->items[i]))
            return true;
    return false;
}

bool sv_subject_revertible(const sv_subject *subject)
{
    const sv_score_file *file = subject->file;
    return (!file->before.mode || file->before.data) && (!file->after.mode || file->after.data);
}

int sv_subject_line(const sv_subject *subject, const char *pattern)
{
    SV_AUTO(sv_line_diff) diff = {0};
    sv_line_diff_compute(subject->before, strlen(subject->before), subject->after,
                         strlen(subject->after), &diff);
    for (size_t i = 0; i < diff.added.count; i++) {
        const sv_line *line = &diff.added.items[i];
        SV_AUTO_FREE char *text = sv_memdup(line->text, line->size);
        if (sv_scan_finds(pattern ? pattern : "\\S", text))
            return line->number;
    }
    return 0;
}
