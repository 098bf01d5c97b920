/* patternAlignment: where files live, and who imports whom. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/imports.h"

#define MIN_SAMPLES 20
#define CLEAR_PERCENT 90
#define MAX_VISITS 200 /* files read to answer one question */
#define MAX_IMPORTS 40 /* new imports looked into for one change */

/* Code that belongs outside the main tree. */
static const char side_directories[] =
    "bin scripts script tools examples example doc docs bench benches benchmarks contrib cmd";

static char *top_of(const char *path)
{
    return sv_memdup(path, strchr(path, '/') ? strcspn(path, "/") : 0);
}

static void tally_homes(const sv_study *study, const sv_specimen *specimen, sv_map *homes)
{
    const sv_strings *files = study->input->base_files;
    sv_map_insert(homes, "/"); /* no directory's name: it marks the tally as done */
    for (size_t i = 0; i < files->count; i++) {
        if (sv_language_detect(files->items[i], NULL) != specimen->language ||
            sv_role_detect(files->items[i], NULL) != specimen->role)
            continue;
        SV_AUTO_FREE char *top = top_of(files->items[i]);
        sv_map_insert(homes, top)->count++;
    }
}

static void check_placement(const sv_study *study, const sv_specimen *specimen, sv_map *homes)
{
    SV_AUTO_FREE char *top = top_of(specimen->path);
    const char *name = sv_path_name(specimen->path);
    if (sv_words_contain(side_directories, top, strlen(top)) || *specimen->path == '.' ||
        strstr(name, "conf") || sv_text_starts(specimen->after.text, "#!"))
        return;
    if (!homes->table.count)
        tally_homes(study, specimen, homes);
    const sv_map_entry *best = NULL;
    size_t total = 0;
    size_t cursor = 0;
    for (const sv_map_entry *home; (home = sv_map_next(homes, &cursor));) {
        total += home->count;
        best = best && best->count >= home->count ? best : home;
    }
    if (best && !sv_map_find(homes, top) && total >= MIN_SAMPLES &&
        best->count * 100 >= total * CLEAR_PERCENT)
        sv_report_add(study->report, &sv_rules[SV_RULES_PLACEMENT], specimen->path, 0,
                      "%zu of the project's %zu %s %s files are in %s/", best->count, total,
                      specimen->language->name, specimen->role == SV_ROLE_TEST ? "test" : "source",
                      *best->key ? best->key : ".");
}

/* A package's __init__.py imports its modules and they import it: that is how packages work. */
static bool reaches(const sv_study *study, const char *from, const char *to, bool after)
{
    SV_AUTO(sv_strings) queue = {0};
    sv_strings_add(&queue, from);
    for (size_t i = 0; i < queue.count && i < MAX_VISITS; i++) {
        SV_AUTO(sv_map) imports = {0};
        if (strcmp(sv_path_name(queue.items[i]), "__init__.py") != 0)
            sv_imports_list(study, queue.items[i], after, &imports);
        if (sv_map_find(&imports, to))
            return true;
        size_t cursor = 0;
        for (const sv_map_entry *next; (next = sv_map_next(&imports, &cursor));)
            if (!sv_strings_contain(&queue, next->key))
                sv_strings_add(&queue, next->key);
    }
    return false;
}

static bool is_directly_in(const char *path, const char *dir)
{
    const char *rest = sv_path_beneath(path, dir);
    return rest && !strchr(rest, '/');
}

/* How many imports lead from the source files of one directory to those of another. */
static size_t count_imports(const sv_study *study, const char *from, const char *to)
{
    const sv_strings *files = study->input->base_files;
    size_t count = 0;
    for (size_t i = 0, visits = 0; i < files->count && visits < MAX_VISITS; i++) {
        if (!is_directly_in(files->items[i], from) ||
            sv_role_detect(files->items[i], NULL) != SV_ROLE_SOURCE)
            continue;
        SV_AUTO(sv_map) imports = {0};
        sv_imports_list(study, files->items[i], false, &imports);
        visits++;
        size_t cursor = 0;
        for (const sv_map_entry *entry; (entry = sv_map_next(&imports, &cursor));)
            count += is_directly_in(entry->key, to);
    }
    return count;
}

static void check_import(const sv_study *study, const char *path, const char *target, int line)
{
    SV_AUTO_FREE char *here = sv_path_parent(path);
    SV_AUTO_FREE char *there = sv_path_parent(target);
    bool package = strcmp(sv_path_name(path), "__init__.py") == 0;
    if (!package && reaches(study, target, path, true) && !reaches(study, path, target, false)) {
        sv_report_add(study->report, &sv_rules[SV_RULES_IMPORT_CYCLE], path, line,
                      "importing %s closes a cycle", target);
        return;
    }
    if (package || strcmp(here, there) == 0 || count_imports(study, here, there))
        return;
    if (sv_role_detect(target, NULL) == SV_ROLE_TEST)
        sv_report_add(study->report, &sv_rules[SV_RULES_IMPORT_DIRECTION], path, line,
                      "source imports the test code in %s", target);
    else if (count_imports(study, there, here) >= MIN_SAMPLES)
        sv_report_add(study->report, &sv_rules[SV_RULES_IMPORT_DIRECTION], path, line,
                      "%s/ builds on %s/, which has never imported from it", *there ? there : ".",
                      *here ? here : ".");
}

static void check_imports(const sv_study *study, const sv_specimen *specimen, size_t *budget)
{
    SV_AUTO(sv_map) old = {0};
    SV_AUTO(sv_map) new = {0};
    sv_imports_list(study, specimen->path, false, &old);
    sv_imports_list(study, specimen->path, true, &new);
    SV_AUTO(sv_strings) targets = {0};
    size_t cursor = 0;
    for (const sv_map_entry *entry; (entry = sv_map_next(&new, &cursor));)
        if (!sv_map_find(&old, entry->key) && strcmp(entry->key, specimen->path) != 0 &&
            sv_lines_touch(&specimen->diff.added, (int)entry->count, (int)entry->count))
            sv_strings_add(&targets, entry->key);
    sv_strings_sort(&targets);
    for (size_t i = 0; i < targets.count && *budget; i++, --*budget)
        check_import(study, specimen->path, targets.items[i],
                     (int)sv_map_find(&new, targets.items[i])->count);
}

void sv_study_check_layout(const sv_study *study)
{
    sv_map homes[SV_LANG_COUNT][2] = {0};
    size_t budget = MAX_IMPORTS;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (!s->after.text || s->generated ||
            (s->role != SV_ROLE_SOURCE && s->role != SV_ROLE_TEST))
            continue;
        if (!s->file->before.mode && s->language->id <= SV_LANG_SHELL)
            check_placement(study, s, &homes[s->language->id][s->role == SV_ROLE_TEST]);
        if (s->role == SV_ROLE_SOURCE && budget)
            check_imports(study, s, &budget);
    }
    for (size_t i = 0; i < SV_LANG_COUNT; i++) {
        sv_map_free(&homes[i][0]);
        sv_map_free(&homes[i][1]);
    }
}
