#include "cli/completion/values.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

#include "cli/arguments.h"
#include "gate/candidate.h"
#include "gate/session/mountpoint.h"
#include "jail/agents/profile.h"
#include "jail/snippet/language.h"
#include "journal/record.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/catalog.h"
#include "scorer/memory/memory.h"

void sv_completion_offer(sv_completion *self, const char *word, const char *help)
{
    if (!sv_text_starts(word, self->typed))
        return;
    SV_AUTO_FREE char *shown = sv_text_escaped(help ?: "");
    sv_buf_add(&self->words, word, strlen(word) + 1);
    sv_buf_add(&self->words, shown, strlen(shown) + 1);
}

static void offer_commands(sv_completion *self)
{
    for (const sv_command *const *command = sv_commands; *command; command++)
        sv_completion_offer(self, (*command)->name, (*command)->summary);
}

static void offer_languages(sv_completion *self)
{
    for (const sv_snippet_language *language = sv_snippet_languages; language->name; language++)
        sv_completion_offer(self, language->name, NULL);
}

static void offer_profiles(sv_completion *self)
{
    for (const sv_profile *profile = sv_profiles; profile->name; profile++)
        sv_completion_offer(self, profile->name, profile->title);
    sv_completion_offer(self, "none", "no agent");
}

static void offer_operations(sv_completion *self)
{
    for (uint64_t op = 0; op < SV_OP_LIMIT; op++)
        if (sv_op_name(op))
            sv_completion_offer(self, sv_op_name(op), NULL);
}

static void offer_rules(sv_completion *self)
{
    const sv_rule *rule;
    for (size_t i = 0; (rule = sv_catalog_at(i)); i++)
        sv_completion_offer(self, rule->name, rule->summary);
}

static void offer_mount_options(sv_completion *self)
{
    const char *comma = strrchr(self->typed, ',');
    int earlier = comma ? (int)(comma + 1 - self->typed) : 0;
    const char *option;
    for (size_t i = 0; (option = sv_mountpoint_option_at(i)); i++) {
        SV_AUTO_FREE char *list = sv_format("%.*s%s", earlier, self->typed, option);
        sv_completion_offer(self, list, NULL);
    }
}

static void offer_decisions(sv_completion *self)
{
    SV_AUTO_FREE char *root = sv_project_locate(sv_option_value(self->call, "directory"));
    SV_AUTO_CLOSE int project = root ? open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    SV_AUTO(sv_memory) memory = {0};
    sv_error err;
    if (project < 0 || sv_memory_load(project, &memory, &err) < 0)
        return;
    for (size_t i = 0; i < memory.count; i++) {
        SV_AUTO_FREE char *id = sv_format("%d", memory.items[i].id);
        sv_completion_offer(self, id, memory.items[i].text);
    }
}

static void offer_sandboxes(sv_completion *self)
{
    SV_AUTO(sv_project) project = {0};
    SV_AUTO(sv_strings) names = {0};
    sv_error err;
    if (sv_project_open_known(sv_option_value(self->call, "directory"), &project, &err) < 0 ||
        sv_project_list_sandboxes(&project, &names, &err) < 0)
        return;
    for (size_t i = 0; i < names.count; i++)
        sv_completion_offer(self, names.items[i], NULL);
}

/* One name at a time, as a shell completes files. `lead` is the typed form of `directory`. */
static void offer_entries(sv_completion *self, const sv_candidate *candidate, const char *directory,
                          const char *lead, bool conflicts_only)
{
    SV_AUTO_FREE char *last = NULL;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        const char *rest = sv_path_beneath(entry->path, directory);
        bool container = entry->implied && S_ISDIR(entry->after.mode ?: entry->before.mode);
        if (!rest || !*rest || container || (conflicts_only && !entry->conflict))
            continue;
        const char *slash = strchr(rest, '/');
        int size = (int)(slash ? (size_t)(slash + 1 - rest) : strlen(rest));
        bool reads_as_option = !*lead && *rest == '-' && !self->options_ended;
        char *word = sv_format("%s%.*s", reads_as_option ? "./" : lead, size, rest);
        if (!last || strcmp(word, last) != 0)
            sv_completion_offer(self, word, NULL);
        free(last);
        last = word;
    }
}

static void offer_paths(sv_completion *self, bool conflicts_only)
{
    const char *slash = strrchr(self->typed, '/');
    SV_AUTO_FREE char *lead = sv_memdup(self->typed, slash ? (size_t)(slash + 1 - self->typed) : 0);
    SV_AUTO_FREE char *directory = NULL;
    SV_AUTO(sv_project) project = {0};
    SV_AUTO(sv_sandbox) sandbox = {0};
    SV_AUTO(sv_candidate) candidate = {0};
    sv_error err;
    if (sv_project_open_known(sv_option_value(self->call, "directory"), &project, &err) < 0 ||
        sv_sandbox_open(&project, sv_option_value(self->call, "sandbox"), SV_SANDBOX_EXISTING,
                        &sandbox, &err) < 0) {
        /* Inside a run the state is hidden, and the view's own files are the next best. */
        self->kind = "files";
        return;
    }
    if (sv_project_resolve(&project, *lead ? lead : ".", &directory, &err) == 0 &&
        sv_candidate_cut(&sandbox, NULL, &candidate, &err) == 0)
        offer_entries(self, &candidate, directory, lead, conflicts_only);
}

static void offer_pending(sv_completion *self)
{
    offer_paths(self, false);
}

static void offer_conflicts(sv_completion *self)
{
    offer_paths(self, true);
}

static void offer_files(sv_completion *self)
{
    self->kind = "files";
}

static void offer_directories(sv_completion *self)
{
    self->kind = "directories";
}

/* The first row that fits counts. A placeholder with none, such as TEXT, is free text. HASH has
 * none on purpose: --candidate is to name the change that was read, not the latest. */
static const struct {
    const char *placeholder;
    const char *owner; /* the option, or for an operand the command; NULL for any */
    void (*offer)(sv_completion *self);
} sources[] = {
    {"BUNDLE", NULL, offer_files},
    {"CODE", NULL, offer_files},
    {"COMMAND", NULL, offer_commands},
    {"DIR", NULL, offer_directories},
    {"FILE", NULL, offer_files},
    {"ID", "memory", offer_decisions},
    {"LANG", NULL, offer_languages},
    {"NAME", "profile", offer_profiles},
    {"NAME", "remove", offer_sandboxes},
    {"NAME", "rules", offer_rules},
    {"NAME", "sandbox", offer_sandboxes},
    {"OP", NULL, offer_operations},
    {"OPTS", NULL, offer_mount_options},
    {"PATH", NULL, offer_files},
    {"PATH...", "resolve", offer_conflicts},
    {"PATH...", NULL, offer_pending},
};

static void expand_one(sv_completion *self, const char *owner, const char *placeholder)
{
    if (islower((unsigned char)*placeholder)) {
        sv_completion_offer(self, placeholder, NULL);
        return;
    }
    for (size_t i = 0; i < SV_COUNT(sources); i++) {
        if (strcmp(sources[i].placeholder, placeholder) == 0 &&
            (!sources[i].owner || strcmp(sources[i].owner, owner) == 0)) {
            sources[i].offer(self);
            return;
        }
    }
}

void sv_completion_expand(sv_completion *self, const sv_option *option, const char *placeholder)
{
    const sv_command *command = self->call->command;
    const char *owner = command ? command->name : "";
    SV_AUTO_FREE char *choices = sv_strdup(placeholder);
    for (char *rest = choices; rest;)
        expand_one(self, option ? option->name : owner, strsep(&rest, "|"));
}

void sv_completion_free(sv_completion *self)
{
    sv_buf_free(&self->words);
}
