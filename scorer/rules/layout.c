/* patternAlignment: where files live, and who imports whom. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/imports.h"

#define MIN_SAMPLES 20
#define CLEAR_PERCENT 90
#define MAX_READS 150  /* files whose imports are read for one change */
#define MAX_IMPORTS 40 /* new imports looked into for one change */

/* Code that belongs outside the main tree. */
static const char side_directories[] =
    "bin scripts script tools examples example doc docs bench benches benchmarks contrib cmd "
    "include test tests typings types";

/* Tools look for these in the root. */
static const char root_files[] =
    "noxfile.py tasks.py manage.py build.rs gulpfile.js index.js index.d.ts";

/* The imports that have been read so far. Once there is no more room, no answer is complete, and so
 * none is given. */
typedef struct {
    const sv_study *study;
    sv_map lists[2]; /* of the real tree and of changed files: a path to a map of what it imports */
    bool full;
    size_t asked;
} graph;

static const sv_map *imports_of(graph *g, const char *path, bool after)
{
    static const sv_map none;
    bool changed = sv_map_find(&g->study->by_path, path);
    sv_map *lists = &g->lists[after && changed];
    sv_map *list = sv_map_get(lists, path);
    if (list)
        return list;
    if (!changed && lists->table.count >= MAX_READS + g->study->count) {
        g->full = true;
        return &none;
    }
    list = sv_map_insert(lists, path)->value = sv_alloc(sizeof *list);
    sv_imports_list(g->study, path, after, list);
    return list;
}

static void graph_free(graph *g)
{
    for (size_t side = 0; side < SV_COUNT(g->lists); side++) {
        size_t cursor = 0;
        for (sv_map_entry *entry; (entry = sv_map_next(&g->lists[side], &cursor));) {
            sv_map_free(entry->value);
            free(entry->value);
        }
        sv_map_free(&g->lists[side]);
    }
}

static char *top_of(const char *path)
{
    return sv_memdup(path, strchr(path, '/') ? strcspn(path, "/") : 0);
}

static bool is_same_kind(const char *path, const sv_specimen *specimen)
{
    return sv_language_detect(path, NULL) == specimen->language &&
           sv_role_detect(path, NULL) == specimen->role;
}

/* Nearly every new file has a neighbour of its kind, which is far cheaper to find than a tally. */
static bool has_company(const sv_study *study, const sv_specimen *specimen, const char *top)
{
    const sv_strings *files = study->input->base_files;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i];
        if ((*top ? sv_path_beneath(path, top) != NULL : !strchr(path, '/')) &&
            is_same_kind(path, specimen))
            return true;
    }
    return false;
}

static void tally_homes(const sv_study *study, const sv_specimen *specimen, sv_map *homes)
{
    const sv_strings *files = study->input->base_files;
    sv_map_insert(homes, "/"); /* no directory's name: it marks the tally as done */
    for (size_t i = 0; i < files->count; i++) {
        if (!is_same_kind(files->items[i], specimen))
            continue;
        SV_AUTO_FREE char *top = top_of(files->items[i]);
        sv_map_insert(homes, top)->count++;
    }
}

static void check_placement(const sv_study *study, const sv_specimen *specimen, sv_map *homes)
{
    SV_AUTO_FREE char *top = top_of(specimen->path);
    const char *name = sv_path_name(specimen->path);
    if (sv_words_have(side_directories, top) || *specimen->path == '.' || strstr(name, "conf") ||
        sv_text_starts(specimen->after.text, "#!") || sv_role_is_aside(specimen->path) ||
        (!*top && sv_words_have(root_files, name)) || specimen->language->id == SV_LANG_GO ||
        specimen->language->id == SV_LANG_SHELL || sv_map_find(homes, top))
        return;
    bool tallied = sv_map_find(homes, "/");
    if (!tallied && has_company(study, specimen, top)) {
        sv_map_insert(homes, top);
        return;
    }
    if (!tallied)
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
static bool reaches(graph *g, const char *from, const char *to, bool after)
{
    SV_AUTO(sv_strings) queue = {0};
    SV_AUTO(sv_map) seen = {0};
    sv_strings_add(&queue, from);
    for (size_t i = 0; i < queue.count && !g->full; i++) {
        if (strcmp(sv_path_name(queue.items[i]), "__init__.py") == 0)
            continue;
        const sv_map *imports = imports_of(g, queue.items[i], after);
        if (sv_map_find(imports, to))
            return true;
        size_t cursor = 0;
        for (const sv_map_entry *next; (next = sv_map_next(imports, &cursor));)
            if (!sv_map_insert(&seen, next->key)->count++)
                sv_strings_add(&queue, next->key);
    }
    return false;
}

static bool is_directly_in(const char *path, const char *dir)
{
    const char *rest = sv_path_beneath(path, dir);
    return rest && !strchr(rest, '/');
}

/* How many imports lead from the source files of one directory to those of another, up to `enough`.
 */
static size_t count_imports(graph *g, const char *from, const char *to, size_t enough)
{
    const sv_strings *files = g->study->input->base_files;
    size_t count = 0;
    for (size_t i = 0; i < files->count && count < enough && !g->full; i++) {
        if (!is_directly_in(files->items[i], from) ||
            sv_role_detect(files->items[i], NULL) != SV_ROLE_SOURCE)
            continue;
        const sv_map *imports = imports_of(g, files->items[i], false);
        size_t cursor = 0;
        for (const sv_map_entry *entry; (entry = sv_map_next(imports, &cursor));)
            count += is_directly_in(entry->key, to);
    }
    return count;
}

static void check_import(graph *g, const char *path, const char *target, int line)
{
    sv_report *report = g->study->report;
    SV_AUTO_FREE char *here = sv_path_parent(path);
    SV_AUTO_FREE char *there = sv_path_parent(target);
    if (reaches(g, target, path, true) && !reaches(g, path, target, false) && !g->full) {
        sv_report_add(report, &sv_rules[SV_RULES_IMPORT_CYCLE], path, line,
                      "importing %s closes a cycle", target);
        return;
    }
    if (strcmp(here, there) == 0 || count_imports(g, here, there, 1) || g->full)
        return;
    if (sv_role_detect(target, NULL) == SV_ROLE_TEST)
        sv_report_add(report, &sv_rules[SV_RULES_IMPORT_DIRECTION], path, line,
                      "source imports the test code in %s", target);
    else if (count_imports(g, there, here, MIN_SAMPLES) >= MIN_SAMPLES)
        sv_report_add(report, &sv_rules[SV_RULES_IMPORT_DIRECTION], path, line,
                      "%s/ builds on %s/, which has never imported from it", *there ? there : ".",
                      *here ? here : ".");
}

static void check_imports(graph *g, const sv_specimen *specimen)
{
    if (strcmp(sv_path_name(specimen->path), "__init__.py") == 0 ||
        sv_role_is_aside(specimen->path))
        return;
    const sv_map *old = imports_of(g, specimen->path, false);
    const sv_map *new = imports_of(g, specimen->path, true);
    SV_AUTO(sv_strings) targets = {0};
    size_t cursor = 0;
    for (const sv_map_entry *entry; (entry = sv_map_next(new, &cursor));)
        if (!sv_map_find(old, entry->key) && strcmp(entry->key, specimen->path) != 0 &&
            sv_lines_touch(&specimen->diff.added, (int)entry->count, (int)entry->count))
            sv_strings_add(&targets, entry->key);
    sv_strings_sort(&targets);
    for (size_t i = 0; i < targets.count && g->asked < MAX_IMPORTS; i++, g->asked++)
        check_import(g, specimen->path, targets.items[i],
                     (int)sv_map_find(new, targets.items[i])->count);
}

void sv_study_check_layout(const sv_study *study)
{
    sv_map homes[SV_LANG_COUNT][2] = {0};
    SV_AUTO(graph) g = {.study = study};
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (!s->after.text || s->generated ||
            (s->role != SV_ROLE_SOURCE && s->role != SV_ROLE_TEST))
            continue;
        if (!s->file->before.mode && s->language->id <= SV_LANG_SHELL)
            check_placement(study, s, &homes[s->language->id][s->role == SV_ROLE_TEST]);
        if (s->role == SV_ROLE_SOURCE && g.asked < MAX_IMPORTS)
            check_imports(&g, s);
    }
    for (size_t i = 0; i < SV_LANG_COUNT; i++) {
        sv_map_free(&homes[i][0]);
        sv_map_free(&homes[i][1]);
    }
}
