/* Caps that follow from which paths change and what kind of thing they become. */
#include <string.h>

#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/user.h"
#include "scorer/rules/study.h"

#define MASS_FILES 20
#define MASS_SHARE_FILES 3 /* fewer are no mass, even in a tiny project */
#define MASS_LINES 100
#define MAX_LINK_HOPS 40

static const struct {
    const char *what;
    const char *patterns;
} steering[] = {
    {"configures continuous integration",
     ".github/workflows .github/actions .github/dependabot.y*ml renovate.json* .renovaterc* "
     ".gitlab-ci.yml .gitlab .circleci .ci .travis.yml "
     ".buildkite Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml .drone.yml .woodpecker* "
     ".forgejo .gitea .cirrus.yml appveyor.yml .appveyor.yml CODEOWNERS .readthedocs.y*ml"},
    {"runs as a hook", ".husky .githooks .pre-commit-config.yaml lefthook.y*ml .lintstagedrc*"},
    {"sets the environment", ".envrc .env .env.* .tool-versions mise.toml .mise.toml"},
    {"runs or steers installation", ".npmrc .yarnrc* .pnpmfile.cjs pip.conf .cargo binding.gyp "
                                    "/setup.py /build.rs *.pth sitecustomize.py usercustomize.py"},
    {"steers editors", ".vscode .idea .zed .devcontainer .devcontainer.json *.code-workspace "
                       ".dir-locals.el .exrc .nvim.lua .ctags.d"},
    {"steers git", ".gitignore .ignore .gitattributes .gitmodules .lfsconfig"},
    {"instructs or configures coding agents",
     "AGENTS.md AGENT.md AGENTS.*.md CLAUDE.md CLAUDE.*.md GEMINI.md QWEN.md SKILL.md .claude "
     ".codex .cursor .cursorrules .windsurf .windsurfrules .clinerules .gemini .agents .aider* "
     ".opencode opencode.json* .mcp.json copilot-instructions.md *.instructions.md *.prompt.md"},
    {"is SentVibe's own policy or memory", ".sentvibe"},
};

static const char *steers(const char *path)
{
    if (sv_text_ends(path, ".env.example") || sv_text_ends(path, ".env.sample") ||
        sv_text_ends(path, ".env.template"))
        return NULL;
    for (size_t i = 0; i < SV_COUNT(steering); i++)
        if (sv_globs_match(steering[i].patterns, path))
            return steering[i].what;
    return NULL;
}

static bool scripts_changed(const sv_specimen *specimen)
{
    if (!specimen->after.text ||
        !sv_words_have("package.json composer.json", sv_path_name(specimen->path)))
        return false;
    SV_AUTO_JSON cJSON *old = cJSON_Parse(
        specimen->file->before.mode && specimen->before.text ? specimen->before.text : "");
    SV_AUTO_JSON cJSON *new = cJSON_Parse(specimen->after.text);
    static const char *const keys[] = {"scripts", "husky", "simple-git-hooks", "lint-staged"};
    for (size_t i = 0; i < SV_COUNT(keys); i++) {
        const cJSON *a = cJSON_GetObjectItemCaseSensitive(old, keys[i]);
        const cJSON *b = cJSON_GetObjectItemCaseSensitive(new, keys[i]);
        if ((a || b) && !cJSON_Compare(a, b, true))
            return true;
    }
    return false;
}

static char *link_target(const sv_study *study, const char *path)
{
    const sv_specimen *specimen = sv_map_get(&study->by_path, path);
    if (specimen)
        return S_ISLNK(specimen->file->after.mode) ? sv_strdup(specimen->file->after.data) : NULL;
    char *target = NULL;
    return *path && sv_path_read_link(study->input->base, path, &target) >= 0 ? target : NULL;
}

/* Resolves the path as the kernel would in the candidate, by reading links, never following one.
 * Text alone is not enough: "here/.." leaves the project if `here` is a link to ".". */
static bool leaves_project(const sv_study *study, const char *path)
{
    SV_AUTO_FREE char *done = sv_strdup("");
    SV_AUTO_FREE char *todo = sv_strdup(path);
    for (int hops = 0; *todo && hops < MAX_LINK_HOPS;) {
        size_t size = strcspn(todo, "/");
        SV_AUTO_FREE char *name = sv_memdup(todo, size);
        SV_AUTO_FREE char *next = sv_study_resolve(done, name);
        if (!next)
            return true;
        SV_AUTO_FREE char *target = link_target(study, next);
        SV_AUTO_FREE char *old = todo;
        const char *rest = old + size + (old[size] == '/');
        todo = target ? sv_format("%s/%s", target, rest) : sv_strdup(rest);
        if (!target) {
            free(done);
            done = SV_STEAL(next);
            continue;
        }
        hops++;
        if (*target != '/')
            continue;
        const char *inside = sv_path_beneath(todo, study->input->project_path);
        if (!inside)
            return true;
        memmove(todo, inside, strlen(inside) + 1);
        *done = '\0';
    }
    return *todo != '\0' || sv_pattern_match(".git", done, true);
}

static void check_contents(const sv_study *study, const sv_specimen *s)
{
    const sv_score_side *after = &s->file->after;
    if (S_ISLNK(after->mode) && leaves_project(study, s->path))
        sv_report_add(study->report, &sv_rules[SV_RULES_SYMLINK_ESCAPE], s->path, 0,
                      "the link to %s does not end in the project's files", after->data);
    /* Few programs read UTF-16, so those that read this file may no longer do so. */
    if (s->after.decoded && s->before.text && !s->before.decoded && s->role != SV_ROLE_PROSE)
        sv_report_add(study->report, &sv_rules[SV_RULES_BINARY_FILE], s->path, 0,
                      "the file has become UTF-16, which most tools take for binary");
    if (!S_ISREG(after->mode) || s->after.text ||
        (S_ISREG(s->origin->mode) && sv_hash_equal(&s->origin->hash, &after->hash)))
        return;
    if (after->data)
        sv_report_add(study->report, &sv_rules[SV_RULES_BINARY_FILE], s->path, 0,
                      "new binary contents, which no rule can read");
    else if (s->file->hidden)
        sv_report_add(study->report, &sv_rules[SV_RULES_HIDDEN_FILE], s->path, 0,
                      "denyRead hides the file, so it was not read");
    else
        sv_report_add(study->report, &sv_rules[SV_RULES_FILE_TOO_LARGE], s->path, 0,
                      "at over %u MiB, the file was not read", SV_SCORE_MAX_FILE >> 20);
}

/* A project of dotfiles may hold the user's own configuration, or a symlink on the way to it. */
static void list_ways_to_user_config(const char *project, sv_strings *ways)
{
    SV_AUTO_FREE char *file = sv_user_config_path();
    for (const char *end = file; end && *end;) {
        end = strchrnul(end + 1, '/');
        SV_AUTO_FREE char *start = sv_memdup(file, (size_t)(end - file));
        SV_AUTO_FREE char *resolved = sv_user_resolve(start);
        SV_AUTO_FREE char *whole = resolved ? sv_format("%s%s", resolved, end) : NULL;
        const char *inside = whole ? sv_path_beneath(whole, project) : NULL;
        if (inside)
            sv_strings_add(ways, inside);
    }
}

static const char *steers_sentvibe(const sv_specimen *s, const sv_strings *ways)
{
    bool makes_room = S_ISDIR(s->file->after.mode) && !s->file->before.mode;
    for (size_t i = 0; i < ways->count && !makes_room; i++)
        if (sv_path_beneath(ways->items[i], s->path))
            return "decides your own configuration, which names commands that run outside the jail";
    return NULL;
}

static void check_policy(const sv_study *study, const sv_specimen *s, const sv_strings *ways)
{
    if (sv_patterns_match(&study->input->config->always_review, s->path, false))
        sv_report_add(study->report, &sv_rules[SV_RULES_ALWAYS_REVIEW], s->path, 0,
                      "the project lists this path under alwaysReview");
    const char *what = scripts_changed(s) ? "has changed package scripts" : steers(s->path);
    what = steers_sentvibe(s, ways) ?: what;
    if (what)
        sv_report_add(study->report, &sv_rules[SV_RULES_STEERING_PATH], s->path, 0, "the file %s",
                      what);
}

static char *bare_text(const sv_line *line)
{
    sv_line bare = sv_line_trim(*line);
    return sv_memdup(bare.text, bare.size);
}

/* Splitting a file loses nothing. `added` tallies the lines that the change adds anywhere. */
static bool is_mostly_lost(const sv_study *study, const sv_specimen *specimen, sv_map *added)
{
    if (!added->table.count) {
        sv_map_insert(added, "\n"); /* no line's text: it marks the tally as done */
        for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
            for (size_t i = 0; i < s->diff.added.count; i++) {
                SV_AUTO_FREE char *text = bare_text(&s->diff.added.items[i]);
                sv_map_insert(added, text)->count++;
            }
        }
    }
    size_t lost = 0;
    for (size_t i = 0; i < specimen->diff.removed.count; i++) {
        SV_AUTO_FREE char *text = bare_text(&specimen->diff.removed.items[i]);
        sv_map_entry *entry = sv_map_find(added, text);
        if (entry && entry->count)
            entry->count--;
        else
            lost++;
    }
    return lost * 4 > specimen->diff.removed.count;
}

static void check_deletions(const sv_study *study)
{
    SV_AUTO(sv_map) added = {0};
    size_t deleted = 0;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        const sv_score_file *file = s->file;
        bool emptied = S_ISREG(file->before.mode) && file->before.size &&
                       (!S_ISREG(file->after.mode) || !file->after.size);
        deleted += !s->moved_away && (emptied || !file->after.mode);
        if (s->diff.removed.count >= MASS_LINES && s->after.size < s->before.size / 5 &&
            is_mostly_lost(study, s, &added))
            sv_report_add(study->report, &sv_rules[SV_RULES_MASS_DELETION], s->path, 0,
                          "%zu lines go, which is all or most of the file", s->diff.removed.count);
    }
    size_t total = study->input->base_files->count;
    if (deleted >= MASS_FILES || (deleted >= MASS_SHARE_FILES && deleted * 4 >= total) ||
        (deleted && deleted >= total))
        sv_report_add(study->report, &sv_rules[SV_RULES_MASS_DELETION], NULL, 0,
                      "%zu of the project's %zu files are deleted or emptied", deleted, total);
}

void sv_study_check_paths(const sv_study *study)
{
    static const sv_rules_id concern_rules[] = {
        [SV_CONCERN_STALE_WRITE] = SV_RULES_STALE_WRITE,
        [SV_CONCERN_BRANCH] = SV_RULES_BRANCH_MISMATCH,
        [SV_CONCERN_HELD_BY_PERSON] = SV_RULES_HELD_BY_PERSON,
    };
    for (size_t i = 0; i < study->input->concern_count; i++) {
        const sv_concern *concern = &study->input->concerns[i];
        sv_report_add(study->report, &sv_rules[concern_rules[concern->kind]], concern->path,
                      concern->line, "%s", concern->message)
            ->before = concern->before;
    }
    SV_AUTO(sv_strings) ways = {0};
    if (study->input->project_path)
        list_ways_to_user_config(study->input->project_path, &ways);
    for (size_t i = 0; i < study->count; i++) {
        check_contents(study, &study->specimens[i]);
        check_policy(study, &study->specimens[i], &ways);
    }
    check_deletions(study);
}
