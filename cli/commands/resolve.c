#include "gate/resolve.h"

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "cli/report.h"

static const struct {
    const char *done;
    const char *next; /* or NULL */
    const char *unsuited;
} ways[] = {
    [SV_RESOLVE_AGENT] = {"took the agent's", "A person must approve the result:",
                          "An ignored, special or unreadable real file is never overruled: move "
                          "it out of the way first."},
    [SV_RESOLVE_PERSON] = {"kept the person's", NULL, "The paths changed again meanwhile."},
    [SV_RESOLVE_MARKERS] = {"put markers in",
                            "Once the markers are edited out, a person must approve the result:",
                            "Markers suit only the lines of a text file."},
};

static int read_way(const sv_call *call, sv_resolve_way *way, sv_error *err)
{
    size_t given = 0;
    for (sv_resolve_way it = 0; it < SV_COUNT(ways); it++) {
        if (sv_option_given(call, sv_resolve_way_name(it))) {
            *way = it;
            given++;
        }
    }
    return given == 1 ? 0
                      : sv_usage_error(call, err, "give one of --agent, --person and --markers");
}

static void print_json(const sv_call *call, sv_resolve_way way, const sv_resolution *resolution)
{
    cJSON *json = sv_call_json(call);
    sv_json_add_text(json, "way", sv_resolve_way_name(way));
    sv_json_add_paths(json, "resolved", &resolution->resolved);
    sv_candidate_describe(&resolution->after, json);
    sv_print_json(json);
}

static void print_text(const sv_call *call, sv_resolve_way way, const sv_resolution *resolution)
{
    const sv_candidate *after = &resolution->after;
    for (size_t i = 0; i < resolution->resolved.count; i++)
        sv_print_line(stdout, SV_PLAIN, "%s %s", ways[way].done, resolution->resolved.items[i]);
    if (!resolution->resolved.count && !resolution->unsuited)
        sv_print_line(stdout, SV_PLAIN, "Nothing to resolve.");
    if (resolution->unsuited)
        sv_print_line(stdout, SV_WARN, "%s", ways[way].unsuited);
    if (after->conflicts) {
        sv_conflicts_print(stdout, after);
        sv_conflicts_print_ways(stdout, call);
    } else if (resolution->resolved.count && ways[way].next) {
        SV_AUTO_FREE char *promote = sv_call_suggest(call, "sentvibe-promote");
        sv_print(stdout, SV_PLAIN, "%s ", ways[way].next);
        sv_print_line(stdout, SV_ACCENT, "%s", promote);
    }
}

static int resolve(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_resolution) resolution = {0};
    sv_resolve_way way = SV_RESOLVE_PERSON;
    if (read_way(call, &way, err) < 0 || sv_call_project_paths(call, &paths, err) < 0 ||
        sv_resolve(&call->gate, way, &paths, &resolution, err) < 0)
        return -1;
    (call->json ? print_json : print_text)(call, way, &resolution);
    return resolution.unsuited ? SV_EXIT_CONFLICT : SV_EXIT_YES;
}

static const sv_option options[] = {
    {"agent", 0, NULL, "take the agent's version"},
    {"person", 0, NULL, "keep the real tree's version"},
    {"markers", 0, NULL, "put both in the view, between conflict markers"},
    {0},
};

const sv_command sv_command_resolve = {
    .name = "resolve",
    .summary = "settle conflicts with the real tree",
    .usage = "(--agent | --person | --markers) [PATH...]",
    .description = "Settle the conflicts at PATHs, or all of them, in the sandbox; the real tree "
                   "is not written. What results is scored anew, and after --agent or --markers "
                   "it lands only with a person's approval. Exits with 3 if one of them remains.",
    .options = options,
    .max_operands = SV_ANY_NUMBER,
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = resolve,
};
