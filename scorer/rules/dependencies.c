/* Dependencies that a change adds or alters. Dropping one is free. */
#include <string.h>

#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/study.h"
#include "scorer/source/regex.h"

/* Each reader adds the manifest's declarations to a map, with their lines as the count. */
typedef void (*reader)(const sv_source *source, sv_map *found);

static void declare(sv_map *found, sv_line line)
{
    line = sv_line_trim(line);
    SV_AUTO_FREE char *text = sv_memdup(line.text, line.size);
    char *comment = strstr(text, " #");
    size_t size = comment ? (size_t)(comment - text) : strlen(text);
    while (size && strchr(", \t", text[size - 1]))
        size--;
    text[size] = '\0';
    if (text[strspn(text, "[](){}")] && *text != '#' && !sv_text_starts(text, "//"))
        sv_map_insert(found, text)->count = (size_t)line.number;
}

static void read_every_line(const sv_source *source, sv_map *found)
{
    SV_AUTO(sv_lines) lines = {0};
    sv_lines_split(source->text, source->size, &lines);
    for (size_t i = 0; i < lines.count; i++)
        declare(found, lines.items[i]);
}

static void read_json(const sv_source *source, sv_map *found)
{
    SV_AUTO_JSON cJSON *json = cJSON_Parse(source->text ?: "");
    for (const cJSON *list = cJSON_IsObject(json) ? json->child : NULL; list; list = list->next) {
        if (!strcasestr(list->string, "dependencies") &&
            !sv_words_contain("overrides resolutions pnpm require require-dev repositories",
                              list->string, strlen(list->string)))
            continue;
        for (const cJSON *item = list->child; item; item = item->next) {
            SV_AUTO_FREE char *value = sv_json_print(item);
            SV_AUTO_FREE char *text = sv_format("%s %s", item->string ?: list->string, value);
            sv_map_insert(found, text)->count =
                found->table.count < 200
                    ? (size_t)sv_json_line(source->text, source->size, json, item)
                    : 0;
        }
    }
}

/* TOML, INI and setup.py: every line of a table of dependencies, or of a key that lists them. */
static void read_sections(const sv_source *source, sv_map *found)
{
    SV_AUTO(sv_regex) table = {0};
    SV_AUTO(sv_regex) key = {0};
    SV_AUTO(sv_lines) lines = {0};
    sv_regex_compile_builtin(
        "^\\[+(?:.*(?:dependenc|require|source|index)|patch|(?:dev-)?packages)", &table);
    sv_regex_compile_builtin("(?<!python_)(?:dependencies|requires?)[\"']?\\s*[=:]", &key);
    sv_lines_split(source->text, source->size, &lines);
    bool in_table = false;
    size_t key_indent = SIZE_MAX;
    for (size_t i = 0; i < lines.count; i++) {
        sv_line line = sv_line_trim(lines.items[i]);
        size_t indent = (size_t)(line.text - lines.items[i].text);
        if (!line.size || *line.text == '#')
            continue;
        if (indent <= key_indent && !strchr("\"'", *line.text))
            key_indent = SIZE_MAX;
        if (*line.text == '[' && indent == 0)
            in_table = sv_regex_search(&table, line.text, line.size) == SV_REGEX_YES;
        else if (in_table || key_indent != SIZE_MAX)
            declare(found, line);
        else if (sv_regex_search(&key, line.text, line.size) == SV_REGEX_YES) {
            key_indent = indent;
            if (!sv_source_line_holds(&line, "[]") && !strchr("[{=", line.text[line.size - 1]))
                declare(found, line);
        }
    }
}

static const struct {
    const char *pattern;
    reader read;
} readers[] = {
    {"*.json", read_json},      {"*.toml", read_sections}, {"setup.*", read_sections},
    {"Pipfile", read_sections}, {"*", read_every_line},
};

static bool check_manifest(const sv_study *study, const sv_specimen *specimen)
{
    size_t row = 0;
    while (!sv_pattern_match(readers[row].pattern, sv_path_name(specimen->path), false))
        row++;
    SV_AUTO(sv_map) old = {0};
    SV_AUTO(sv_map) new = {0};
    readers[row].read(&specimen->before, &old);
    readers[row].read(&specimen->after, &new);
    const sv_map_entry *first = NULL;
    size_t count = 0;
    size_t cursor = 0;
    for (const sv_map_entry *entry; (entry = sv_map_next(&new, &cursor));) {
        if (sv_map_find(&old, entry->key))
            continue;
        count++;
        first = first && first->count <= entry->count ? first : entry;
    }
    if (first)
        sv_report_add(study->report, &sv_rules[SV_RULES_DEPENDENCY_CHANGE], specimen->path,
                      (int)first->count, "a dependency is added or changed: %.120s%s", first->key,
                      count > 1 ? ", and more" : "");
    return first != NULL;
}

void sv_study_check_dependencies(const sv_study *study)
{
    const sv_specimen *end = study->specimens + study->count;
    bool declared = false;
    for (const sv_specimen *s = study->specimens; s < end; s++)
        if (s->role == SV_ROLE_MANIFEST)
            declared |= check_manifest(study, s);
    for (const sv_specimen *s = study->specimens; s < end; s++) {
        if (s->role != SV_ROLE_LOCKFILE || s->moved_away || (s->after.text && !s->diff.added.count))
            continue;
        sv_finding *finding = sv_report_add(study->report, &sv_rules[SV_RULES_DEPENDENCY_CHANGE],
                                            s->path, 0, "the locked dependencies change");
        if (declared)
            finding->deduction = 0;
    }
}
