/* What people and agents say to the program. Commands are parsed, and never run. */
#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/inside/offer.h"
#include "cli/inside/wire.h"
#include "cli/mcp/protocol.h"
#include "gate/guide/intent.h"
#include "jail/agents/profile.h"
#include "tests/fuzz/fuzz.h"

static void require_offer(const sv_call *call)
{
    static const char *const for_people[] = {"promote", "undo", "discard", "token", "run"};
    SV_AUTO_FREE char *refused = sv_offer_check(call);
    for (size_t i = 0; i < SV_COUNT(for_people); i++)
        require(refused || strcmp(call->command->name, for_people[i]) != 0,
                "a run does not act for a person");
    require(refused || !sv_option_given(call, "sandbox"), "nor on another sandbox");
}

/* A command line as it crosses the jail's socket, but that a newline may end a word too. */
static bool run_arguments(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_FREE char *packet = sv_memdup(in->data, in->size);
    for (size_t i = 0; i < in->size; i++)
        if (packet[i] == '\n')
            packet[i] = '\0';
    SV_AUTO(sv_strings) words = {0};
    SV_AUTO(sv_strings) env = {0};
    SV_AUTO(sv_call) call = {0};
    if (!sv_packet_split(packet, in->size, &words) || !words.count)
        return false;
    if (sv_arguments_parse(&call, words.items, &err) < 0 ||
        (call.command && sv_arguments_check(&call, &err) < 0)) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    if (call.operands.count)
        (void)sv_profile_detect((const char *const *)call.operands.items, &env);
    if (call.command)
        require_offer(&call);
    return call.command;
}

/* Lines for the MCP server. Their calls are queued, with one long result already on the shelf. */
static bool run_mcp(const fuzz_input *in)
{
    static char filler[SV_MCP_MAX_RESULT + 1];
    SV_AUTO(sv_mcp_calls) calls = {.options = &(sv_strings){0}};
    SV_AUTO(sv_buf) printed = {0};
    if (strstr(in->parts[0].data, "\"at\"")) {
        cJSON *result = cJSON_Parse("{\"files\": [{\"path\": \"a\"}, 2]}");
        sv_json_add_text(result, "diff", memset(filler, 'x', SV_MCP_MAX_RESULT));
        cJSON_Delete(sv_mcp_shelf_fit(&calls.shelf, result));
    }
    capture_start();
    char *rest = in->parts[0].data;
    for (const char *line; (line = strsep(&rest, "\n"));)
        sv_mcp_receive(&calls, line, strlen(line));
    capture_end(&printed);
    rest = printed.data;
    for (const char *line; (line = strsep(&rest, "\n")) && rest;) {
        SV_AUTO_JSON cJSON *answer = cJSON_ParseWithOpts(line, NULL, true);
        require_harmless(line, strlen(line), SV_TEXT_ONE_LINE);
        require(cJSON_HasObjectItem(answer, "result") != cJSON_HasObjectItem(answer, "error"),
                "each line is a result or an error");
    }
    return calls.first;
}

/* A message in English. */
static bool run_message(const fuzz_input *in)
{
    sv_intent intent = sv_intent_detect(in->parts[0].data);
    require(intent.confidence >= 0 && intent.confidence <= 1, "a confidence is from 0 to 1");
    return intent.confidence > SV_INTENT_SURE;
}

const fuzz_target fuzz_fronts[] = {
    {"arguments", run_arguments, NULL},
    {"mcp", run_mcp, NULL},
    {"message", run_message, NULL},
    {0},
};
