#include <limits.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "gate/repository.h"
#include "gate/session/veil.h"
#include "lib/text.h"
#include "scorer/memory/search.h"

#define MAX_NAMES_SHOWN 4

static const sv_option options[] = {
    {"forbid", 0, "REGEX", "no new line may match REGEX"},
    {"require", 0, "REGEX", "new files must match REGEX, and old ones keep it"},
    {"in", 0, "GLOB", "the decision covers only these paths"},
    {0},
};

/* The operands after the action, as one text. */
static char *join_words(const sv_call *call)
{
    sv_buf text = {0};
    for (size_t i = 1; i < call->operands.count; i++)
        sv_buf_printf(&text, "%s%s", i > 1 ? " " : "", call->operands.items[i]);
    return sv_buf_steal(&text);
}

static int acknowledge(const sv_call *call, const char *done, int id)
{
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddNumberToObject(json, "id", id);
        cJSON_AddTrueToObject(json, done);
        sv_print_json(json);
    } else {
        sv_say("%s decision %d in " SV_MEMORY_PATH, done, id);
    }
    return SV_EXIT_YES;
}

static int add_decision(const sv_call *call, const char *text, sv_error *err)
{
    int id = 0;
    if (sv_memory_add(call->project.fd, text, sv_option_value(call, "forbid"),
                      sv_option_value(call, "require"), sv_option_value(call, "in"), &id, err) < 0)
        return -1;
    return acknowledge(call, "added", id);
}

static int remove_decision(const sv_call *call, const char *text, sv_error *err)
{
    uint64_t id;
    if (!sv_number_parse(text, &id) || id > INT_MAX) {
        sv_error_set(err, SV_EXIT_USAGE, "'%s' is not the number of a decision", text);
        return sv_error_remedy(err, "`sentvibe memory list` shows the numbers");
    }
    if (sv_memory_remove(call->project.fd, (int)id, err) < 0)
        return -1;
    return acknowledge(call, "removed", (int)id);
}

static void print_condition(const char *label, const char *value)
{
    if (value)
        sv_print_line(stdout, SV_FAINT, "        %-8s %s", label, value);
}

static void print_conditions(const sv_decision *decision)
{
    print_condition("forbid", decision->forbid);
    print_condition("require", decision->require);
    print_condition("in", decision->in);
}

static void print_decision(const sv_decision *decision)
{
    sv_print(stdout, SV_ACCENT, "%6d  ", decision->id);
    sv_print_line(stdout, SV_PLAIN, "%s", decision->text);
    print_conditions(decision);
}

static void print_json(const sv_memory *memory)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *decisions = cJSON_AddArrayToObject(json, "decisions");
    for (size_t i = 0; i < memory->count; i++)
        cJSON_AddItemToArray(decisions, sv_decision_to_json(&memory->items[i]));
    sv_print_json(json);
}

static int list_decisions(const sv_call *call, SV_UNUSED const char *text, sv_error *err)
{
    SV_AUTO(sv_memory) memory = {0};
    if (sv_memory_load(call->project.fd, &memory, err) < 0)
        return -1;
    if (call->json) {
        print_json(&memory);
        return SV_EXIT_YES;
    }
    for (size_t i = 0; i < memory.count; i++)
        print_decision(&memory.items[i]);
    if (!memory.count)
        sv_say("no decisions are recorded");
    return SV_EXIT_YES;
}

static void print_names(const char *label, const char *names)
{
    SV_AUTO(sv_buf) shown = {0};
    const char *end = strchr(names, '\n');
    for (int i = 0; end && i < MAX_NAMES_SHOWN; i++, names = end + 1, end = strchr(names, '\n'))
        sv_buf_printf(&shown, "%s%.*s", i ? ", " : "", (int)(end - names), names);
    if (end)
        sv_buf_add_text(&shown, " and more");
    print_condition(label, shown.data);
}

static void print_hit(const sv_hit *hit)
{
    const sv_work *work = hit->work;
    bool refused = work->kind == SV_WORK_REJECTED || work->kind == SV_WORK_UNDONE;
    sv_print(stdout, refused ? SV_WARN : SV_ACCENT, "%s%s%.*s  ", sv_work_names[work->kind],
             *work->id ? " " : "", SV_WORK_SHORT_ID, work->id);
    if (!hit->decision)
        sv_print(stdout, SV_FAINT, "%s  ", sv_work_date(work).text);
    sv_print_line(stdout, SV_PLAIN, "%s", *work->title ? work->title : "(no intent was stated)");
    if (hit->decision) {
        print_conditions(hit->decision);
        return;
    }
    if (work->kind != SV_WORK_COMMIT && *work->detail)
        print_condition("reason", work->detail);
    if (*work->reverted_by)
        sv_print_line(stdout, SV_WARN, "        reverted by %.*s", SV_WORK_SHORT_ID,
                      work->reverted_by);
    print_names("paths", work->paths);
    print_names("symbols", work->symbols);
}

static bool touches_hidden(const sv_veil *veil, const sv_work *work)
{
    SV_AUTO_FREE char *paths = sv_strdup(work->paths);
    for (char *rest = paths; rest;) {
        const char *path = strsep(&rest, "\n");
        if (*path && sv_veil_hides_name(veil, path))
            return true;
    }
    return false;
}

/* Such work would tell a hidden file's symbols, and by being found would confirm a guessed line. */
static int leave_out_hidden(sv_veil *veil, sv_search *search, sv_error *err)
{
    size_t kept = 0;
    if (sv_veil_load(veil, err) < 0)
        return -1;
    for (size_t i = 0; i < search->total; i++)
        if (search->hits[i].decision || !touches_hidden(veil, search->hits[i].work))
            search->hits[kept++] = search->hits[i];
    search->total = kept;
    search->count = SV_MIN(kept, SV_SEARCH_MAX_HITS);
    return 0;
}

static int search_memory(const sv_call *call, const char *query, sv_error *err)
{
    const sv_project *project = &call->project;
    SV_AUTO(sv_search) search = {0};
    if (sv_git_start(err) < 0 ||
        sv_search_run(project->fd, project->path, project->state_fd, query, &search, err) < 0 ||
        (call->veil && leave_out_hidden(call->veil, &search, err) < 0))
        return -1;
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        sv_search_to_json(&search, json);
        sv_print_json(json);
        return SV_EXIT_YES;
    }
    for (size_t i = 0; i < search.count; i++)
        print_hit(&search.hits[i]);
    if (!search.count)
        sv_say("no decision, earlier change or commit is like that");
    else if (search.total > search.count)
        sv_say("these are the closest %zu of %zu; more words narrow them", search.count,
               search.total);
    return SV_EXIT_YES;
}

typedef struct {
    const char *name;
    const char *operand; /* NULL if it takes none */
    bool takes_options;
    int (*run)(const sv_call *call, const char *text, sv_error *err);
} memory_action;

static const memory_action actions[] = {
    {"add", "the text of a decision", true, add_decision},
    {"list", NULL, false, list_decisions},
    {"search", "words to look for", false, search_memory},
    {"remove", "the number of a decision", false, remove_decision},
};

static int run_action(sv_call *call, const memory_action *action, sv_error *err)
{
    SV_AUTO_FREE char *text = join_words(call);
    if (action->operand && !*text)
        return sv_usage_error(call, err, "memory %s needs %s", action->name, action->operand);
    if (!action->operand && *text)
        return sv_usage_error(call, err, "unexpected argument '%s'", call->operands.items[1]);
    for (const sv_option *option = options; option->name; option++)
        if (!action->takes_options && sv_option_given(call, option->name))
            return sv_usage_error(call, err, "memory %s takes no --%s", action->name, option->name);
    return sv_call_open_project(call, err) < 0 ? -1 : action->run(call, text, err);
}

static int memory(sv_call *call, sv_error *err)
{
    const char *name = call->operands.items[0];
    const char *names[SV_COUNT(actions)];
    for (size_t i = 0; i < SV_COUNT(actions); i++) {
        names[i] = actions[i].name;
        if (strcmp(name, names[i]) == 0)
            return run_action(call, &actions[i], err);
    }
    const char *nearest = sv_text_nearest(name, names, SV_COUNT(names));
    sv_usage_error(call, err, "'%s' is not one of %s", name, call->command->operand);
    return nearest ? sv_error_remedy(err, "did you mean `sentvibe memory %s`?", nearest) : -1;
}

const sv_command sv_command_memory = {
    .name = "memory",
    .summary = "keep the project's decisions, and search earlier work",
    .usage = "add [--forbid REGEX] [--require REGEX] [--in GLOB] TEXT\n"
             "list\n"
             "search WORD...\n"
             "remove ID",
    .description =
        "Keep the project's decisions in " SV_MEMORY_PATH ", which is fit to commit. A "
        "change that contradicts one loses points, and waits for a person. A REGEX is "
        "in PCRE2 syntax, and a GLOB in gitignore syntax. `search` finds decisions, earlier "
        "promotions, refusals and commits by their words, paths and symbols, or by a line of code.",
    .options = options,
    .operand = "add, list, search or remove",
    .min_operands = 1,
    .max_operands = SV_ANY_NUMBER,
    .needs = SV_NEEDS_NOTHING,
    .run = memory,
};
