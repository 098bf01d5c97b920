#include "cli/changes.h"

#include <string.h>

#define BRIEF_CHANGES 30
#define BRIEF_LEFT_BEHIND 10

static const sv_style kind_styles[] = {
    [SV_KIND_ADDED] = SV_GOOD,     [SV_KIND_MODIFIED] = SV_ACCENT, [SV_KIND_DELETED] = SV_BAD,
    [SV_KIND_RENAMED] = SV_ACCENT, [SV_KIND_MODE] = SV_ACCENT,     [SV_KIND_TYPE] = SV_WARN,
};

static const char *type_name(mode_t mode)
{
    return S_ISDIR(mode) ? "directory" : S_ISLNK(mode) ? "symlink" : "file";
}

void sv_entry_print(FILE *out, const sv_candidate_entry *entry, sv_style style)
{
    mode_t before = entry->before.mode;
    mode_t after = entry->after.mode;
    sv_print(out, kind_styles[entry->kind], "  %-9s ", sv_kind_name(entry->kind));
    if (entry->from)
        sv_print(out, style, "%s -> ", entry->from);
    sv_print(out, style, "%s%s", entry->path, S_ISDIR(after ?: before) ? "/" : "");
    if (entry->kind == SV_KIND_TYPE)
        sv_print(out, SV_FAINT, " (%s -> %s)", type_name(before), type_name(after));
    else if (before && after && before != after)
        sv_print(out, SV_FAINT, " (%o -> %o)", before & ALLPERMS, after & ALLPERMS);
    if (entry->merged)
        sv_print(out, SV_FAINT, " (merged with an edit in the real tree)");
    if (entry->conflict)
        sv_print(out, SV_BAD, " (conflict: %s)", entry->conflict);
    sv_print_newline(out);
}

static bool always_named(const sv_candidate_entry *entry)
{
    return entry->conflict || entry->kind == SV_KIND_DELETED || entry->kind == SV_KIND_TYPE;
}

void sv_changes_print(FILE *out, const sv_candidate *candidate, sv_listing listing)
{
    size_t limit = listing == SV_LIST_ALL ? SIZE_MAX : BRIEF_CHANGES;
    size_t ordinary = 0;
    if (candidate->count)
        sv_print_line(out, SV_BOLD, "Changes (%zu)", candidate->listed);
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->implied && !entry->conflict)
            continue;
        if (always_named(entry) || ++ordinary <= limit)
            sv_entry_print(out, entry, SV_PLAIN);
    }
    sv_print_omitted(out, ordinary, limit);
}

void sv_conflicts_print(FILE *out, const sv_candidate *candidate)
{
    if (candidate->conflicts)
        sv_print_line(out, SV_BOLD, "Conflicts (%zu)", candidate->conflicts);
    for (size_t i = 0; i < candidate->count; i++)
        if (candidate->entries[i].conflict)
            sv_entry_print(out, &candidate->entries[i], SV_PLAIN);
}

void sv_left_behind_print(FILE *out, const sv_candidate *candidate, sv_listing listing)
{
    size_t limit = listing == SV_LIST_ALL ? SIZE_MAX : BRIEF_LEFT_BEHIND;
    if (candidate->left_behind_count)
        sv_print_line(out, SV_BOLD, "Left behind in the sandbox");
    for (size_t i = 0; i < SV_MIN(candidate->left_behind_count, limit); i++) {
        const sv_left_behind *left = &candidate->left_behind[i];
        sv_print(out, SV_FAINT, "  %-9s ", left->reason);
        sv_print(out, SV_PLAIN, "%s", left->path);
        if (left->files > 1)
            sv_print(out, SV_FAINT, " (%zu files)", left->files);
        sv_print_newline(out);
    }
    sv_print_omitted(out, candidate->left_behind_count, limit);
}

sv_style sv_patch_line_style(char first)
{
    return first == '+' ? SV_GOOD : first == '-' ? SV_BAD : first == '@' ? SV_ACCENT : SV_PLAIN;
}

int sv_patch_print_file(void *out, const sv_diff_file *file, sv_error *err SV_UNUSED)
{
    bool in_header = true;
    for (size_t at = 0; at < file->patch_size;) {
        const char *line = file->patch + at;
        const char *end = memchr(line, '\n', file->patch_size - at);
        size_t size = end ? (size_t)(end - line) : file->patch_size - at;
        /* A change of type has two headers, and each starts with "diff". */
        in_header = *line == 'd' || (in_header && *line != '@');
        sv_print_quoted(out, in_header ? SV_BOLD : sv_patch_line_style(*line), line, size);
        at += size + 1;
    }
    return 0;
}

int sv_patch_write_file(void *out, const sv_diff_file *file, sv_error *err SV_UNUSED)
{
    fwrite(file->patch, 1, file->patch_size, out);
    return 0;
}

int sv_patch_print(FILE *out, const sv_candidate *candidate, sv_error *err)
{
    return sv_diff_each(candidate, SV_DIFF_READABLE, sv_patch_print_file, out, err);
}
