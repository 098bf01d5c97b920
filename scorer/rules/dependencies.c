/* Dependencies that a change adds or alters. Dropping one is free. */
#include <ctype.h>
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
    /* The other quote, or other spacing, declares the same. */
    size = 0;
    for (const char *at = text; *at; at++)
        if (*at != ' ' ||
            (size && isalnum((unsigned char)text[size - 1]) && isalnum((unsigned char)at[1])))
            text[size++] = *at == '\'' ? '"' : *at;
    text[size] = '\0';
    if (text[strspn(text, "[](){}")] && *text != '#' && !sv_text_starts(text, "//"))
        sv_map_insert(found, text)->count = (size_t)line.number;
}

/* Declares what group 1 of the pattern takes from each line. */
static void read_matching(const sv_source *source, const char *pattern, sv_map *found)
{
    SV_AUTO(sv_regex) regex = {0};
    SV_AUTO(sv_lines) lines = {0};
    sv_regex_compile_builtin(pattern, &regex);
    sv_lines_split(source->text, source->size, &lines);
    for (size_t i = 0; i < lines.count; i++) {
        sv_line line = lines.items[i];
        size_t offset = 0;
        sv_regex_answer answer = sv_regex_search(&regex, line.text, line.size);
        if (answer == SV_REGEX_YES)
            sv_regex_group(&regex, 1, &offset, &line.size);
        line.text += offset;
        if (answer != SV_REGEX_NO)
            declare(found, line);
    }
}

/* The module's own name and language version are no dependencies; a toolchain is fetched. */
static void read_go(const sv_source *source, sv_map *found)
{
    read_matching(source,
                  "^\\s*+(?!(?:module|go|retract|godebug)\\s|v\\d|\\[v|\\w+ \\($)(?:require\\s+)?"
                  "(.*?)(?:\\s//.*)?$",
                  found);
}

static void read_gemspec(const sv_source *source, sv_map *found)
{
    read_matching(source, "(add_\\w{0,20}dependency.*)", found);
}

static void read_project(const sv_source *source, sv_map *found)
{
    read_matching(source, "^(?!\\s*<(?:Assembly|File|Package)?Version(?:Prefix|Suffix)?>)(.*)",
                  found);
}

static void read_gradle(const sv_source *source, sv_map *found)
{
    read_matching(source, "^(?!version\\b|\\s*version(?:Code|Name)\\b)(.*)", found);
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
            !sv_words_have("overrides resolutions pnpm require require-dev repositories",
                           list->string))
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

/* A package that lies in the project is its own code, at whichever version. */
static bool is_own_package(const sv_line *line)
{
    const char *path = memmem(line->text, line->size, "path = \"", 8);
    return path && path[8] != '/' && !sv_text_starts(path + 8, "../../..") &&
           (path == line->text || path[-1] == ' ' || path[-1] == '{');
}

/* In [dependencies.NAME], the lines up to the next header describe one package. */
static bool heads_own_package(const sv_lines *lines, size_t header)
{
    for (size_t i = header + 1; i < lines->count && *lines->items[i].text != '['; i++)
        if (sv_text_starts(lines->items[i].text, "path = ") && is_own_package(&lines->items[i]))
            return true;
    return false;
}

static void declare_in(sv_map *found, const sv_line *package, sv_line line)
{
    if (is_own_package(&line))
        return;
    SV_AUTO_FREE char *text = sv_format("%.*s%.*s", package ? (int)SV_MIN(package->size, 200) : 0,
                                        package ? package->text : "", (int)line.size, line.text);
    declare(found, (sv_line){text, strlen(text), line.number});
}

/* TOML, INI and setup.py: every line of a table of dependencies, or of a key that lists them. */
static void read_sections(const sv_source *source, sv_map *found)
{
    SV_AUTO(sv_regex) table = {0};
    SV_AUTO(sv_regex) key = {0};
    SV_AUTO(sv_lines) lines = {0};
    sv_regex_compile_builtin("^\\[+(?:.*(?:dependenc|require)|(?:tool\\.(?:uv|poetry|pdm)\\.)?(?:"
                             "source|index)|patch|replace|(?:dev-)?packages)",
                             &table);
    sv_regex_compile_builtin("(?<!python_)(?:dependencies|requires?)[\"']?\\s*[=:]", &key);
    sv_lines_split(source->text, source->size, &lines);
    bool in_table = false;
    const sv_line *package = NULL;
    size_t key_indent = SIZE_MAX;
    for (size_t i = 0; i < lines.count; i++) {
        sv_line line = sv_line_trim(lines.items[i]);
        size_t indent = (size_t)(line.text - lines.items[i].text);
        if (!line.size || *line.text == '#')
            continue;
        if (indent <= key_indent && !strchr("\"'", *line.text))
            key_indent = SIZE_MAX;
        if (*line.text == '[' && indent == 0) {
            package = sv_source_line_holds(&line, "dependencies.") ? &lines.items[i] : NULL;
            in_table = sv_regex_search(&table, line.text, line.size) == SV_REGEX_YES &&
                       !(package && heads_own_package(&lines, i));
        } else if (in_table || key_indent != SIZE_MAX) {
            declare_in(found, package, line);
        } else if (sv_regex_search(&key, line.text, line.size) == SV_REGEX_YES) {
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
    {"*.json", read_json},      {"*.toml", read_sections},  {"setup.*", read_sections},
    {"Pipfile", read_sections}, {"go.mod", read_go},        {"*.gemspec", read_gemspec},
    {"*.csproj", read_project}, {"*.gradle*", read_gradle}, {"*", read_every_line},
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

/* Cargo and uv list the project's own packages too. What they fetch has an address, on the line
 * after its version. */
static bool names_remote(const sv_source *source, const sv_line *line)
{
    sv_line both = *line;
    const char *end = source->text + source->size;
    const char *next = memchr(line->text, '\n', (size_t)(end - line->text));
    if (next && sv_text_starts(line->text, "version = "))
        both.size = (size_t)(strchrnul(next + 1, '\n') - line->text);
    return sv_source_line_holds(&both, "://") || sv_source_line_holds(line, "checksum");
}

/* npm repeats the project's own version twice, before the first package. */
static bool locks_more(const sv_specimen *specimen)
{
    const char *name = sv_path_name(specimen->path);
    if (!specimen->after.text)
        return specimen->file->after.mode;
    bool by_address = strcmp(name, "Cargo.lock") == 0 || strcmp(name, "uv.lock") == 0;
    const char *packages = strstr(specimen->after.text, "\"node_modules/")
                               ?: strstr(specimen->after.text, "\"dependencies\"");
    for (size_t i = 0; i < specimen->diff.added.count; i++) {
        const sv_line *line = &specimen->diff.added.items[i];
        bool own = sv_text_ends(name, ".json") && (!packages || line->text < packages) &&
                   sv_text_starts(sv_line_trim(*line).text, "\"version\":");
        if (by_address ? names_remote(&specimen->after, line) : !own)
            return true;
    }
    return false;
}

void sv_study_check_dependencies(const sv_study *study)
{
    const sv_specimen *end = study->specimens + study->count;
    bool declared = false;
    for (const sv_specimen *s = study->specimens; s < end; s++)
        if (s->role == SV_ROLE_MANIFEST)
            declared |= check_manifest(study, s);
    for (const sv_specimen *s = study->specimens; s < end; s++) {
        if (s->role != SV_ROLE_LOCKFILE || s->moved_away || !locks_more(s))
            continue;
        sv_finding *finding = sv_report_add(study->report, &sv_rules[SV_RULES_DEPENDENCY_CHANGE],
                                            s->path, 0, "the locked dependencies change");
        if (declared)
            finding->deduction = 0;
    }
}
