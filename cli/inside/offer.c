#include "cli/inside/offer.h"

#include <string.h>

#include "lib/path.h"

static const sv_offer offers[] = {
    {"status", .path_operands = true},
    {"diff", .options = {"stat"}, .path_operands = true},
    {"score", SV_OFFER_SCORES, .options = {"intent", "sarif"}},
    {"submit", SV_OFFER_SUBMITS, .options = {"intent", "sarif", "ask-review", "reason"}},
    {"history", .options = {"count", "after", "full"}},
    {"guidance", .kind = SV_OFFER_READS},
    {"log", .options = {"path", "op", "since", "follow", "show", "at", "diff"},
     .path_option = "show"},
    {"memory", .actions = {"list", "search"}},
    {"rules", .kind = SV_OFFER_READS},
    {"exec", .kind = SV_OFFER_IN_JAIL},
    {"validate", .kind = SV_OFFER_IN_JAIL},
    {"mcp", .kind = SV_OFFER_IN_JAIL},
    {"doctor", .kind = SV_OFFER_IN_JAIL},
    {"help", .kind = SV_OFFER_IN_JAIL},
};

static const char *const everywhere[] = {"json", "progress", NULL};

const sv_offer *sv_offer_find(const sv_command *command)
{
    for (size_t i = 0; i < SV_COUNT(offers); i++)
        if (strcmp(offers[i].command, command->name) == 0)
            return &offers[i];
    return NULL;
}

static bool is_listed(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list != NULL;
}

static bool is_project_path(const char *path)
{
    return strcmp(path, ".") == 0 || (*path && sv_path_valid(path));
}

static bool allows_option(const sv_offer *offer, const sv_given_option *given)
{
    const char *name = given->option->name;
    if (!is_listed(name, offer->options))
        return is_listed(name, everywhere);
    /* A log for a file goes back as SV_PACKET_SARIF, and is written in the jail. */
    if (strcmp(name, "sarif") == 0)
        return strcmp(given->value, "-") == 0;
    return !offer->path_option || strcmp(name, offer->path_option) != 0 ||
           is_project_path(given->value);
}

char *sv_offer_check(const sv_call *call)
{
    const sv_offer *offer = sv_offer_find(call->command);
    const char *name = call->command->name;
    const sv_strings *operands = &call->operands;
    if (!offer || offer->kind == SV_OFFER_IN_JAIL)
        return sv_strdup(name);
    if (offer->actions[0] && operands->count && !is_listed(operands->items[0], offer->actions))
        return sv_format("%s %.40s", name, operands->items[0]);
    for (size_t i = 0; i < call->option_count; i++)
        if (!allows_option(offer, &call->options[i]))
            return sv_format("%s --%s", name, call->options[i].option->name);
    for (size_t i = 0; offer->path_operands && i < operands->count; i++)
        if (!is_project_path(operands->items[i]))
            return sv_format("%s %.200s", name, operands->items[i]);
    return NULL;
}
