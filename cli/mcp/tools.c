#include "cli/mcp/tools.h"

#include <string.h>

static void drop_passing_output(cJSON *verdict)
{
    for (cJSON *check = (cJSON *)sv_json_get_first(verdict, "checks"); check; check = check->next)
        if (strcmp(sv_json_get_string(check, "result"), "passed") == 0)
            cJSON_DeleteItemFromObject(check, "output");
}

/* One text can be read on from any place, where a list of long patches would be cut in each. */
static void join_patches(cJSON *diff)
{
    SV_AUTO(sv_buf) patch = {0};
    cJSON *file;
    cJSON_ArrayForEach(file, cJSON_GetObjectItem(diff, "files"))
    {
        sv_buf_add_text(&patch, sv_json_get_string(file, "patch"));
        cJSON_DeleteItemFromObject(file, "patch");
        cJSON_DeleteItemFromObject(file, "patchHex");
    }
    if (patch.size)
        sv_json_add_text(diff, "patch", patch.data);
}

// clang-format off
#define PARAMETERS(...) (const sv_mcp_parameter[]){__VA_ARGS__, {0}}
#define PATHS {"paths", SV_MCP_PATHS, NULL, "Only these files or directories.", false}
#define INTENT {"intent", SV_MCP_TEXT, "intent", "What the change is for, in a sentence.", false}
#define SNIPPET \
    {"language", SV_MCP_TEXT, "lang", "python, javascript, go, c, sh or bash.", true}, \
    {"code", SV_MCP_CODE, NULL, "The whole program.", true}, \
    {"timeoutMs", SV_MCP_NUMBER, "timeout-ms", "The time limit; 5000 unless given.", false}, \
    {"memoryMb", SV_MCP_NUMBER, "memory-mb", "The memory limit; 64 unless given.", false}

const sv_mcp_tool sv_mcp_tools[] = {
    {"guidance", "What the project asks of a change",
     "The project's checks, conventions, recorded decisions and guarded paths, and how to submit. "
     "Call it before you edit.",
     "guidance", .parameters = (const sv_mcp_parameter[]){{0}}},
    {"status", "Pending changes",
     "The files that you have changed and that have not landed, with any conflicts.",
     "status", .parameters = PARAMETERS(PATHS)},
    {"diff", "The pending change as a patch",
     "The difference between the real project and your changes.",
     "diff", .tidy = join_patches, .parameters = PARAMETERS(PATHS,
         {"stat", SV_MCP_FLAG, "stat", "Only count the lines in each file.", false})},
    {"score", "Score the pending change",
     "Runs the project's checks on your changes, and gives a score to 100 with findings and "
     "feedback. Nothing lands. It takes as long as the checks do.",
     "score", .tidy = drop_passing_output, .parameters = PARAMETERS(INTENT)},
    {"submit", "Submit the pending change",
     "Scores your changes, and writes them to the real project if they reach its threshold. If "
     "`promoted` is false, read `reason` and `feedback`, mend the cause, and submit again.",
     "submit", .lands = true, .tidy = drop_passing_output, .parameters = PARAMETERS(INTENT,
         {"askReview", SV_MCP_FLAG, "ask-review",
          "Leave the change to a person, whatever it scores.", false},
         {"reason", SV_MCP_TEXT, "reason", "With askReview: tell that person why.", false})},
    {"history", "Earlier submissions",
     "This sandbox's submissions, oldest first, with their verdicts and what a person decided.",
     "history", .parameters = PARAMETERS(
         {"count", SV_MCP_NUMBER, "count", "So many: the latest, unless `after` is given.", false},
         {"after", SV_MCP_NUMBER, "after", "Start after the submission with this number.", false},
         {"full", SV_MCP_FLAG, "full", "Add each one's findings and checks.", false})},
    {"memory_search", "Search the project's memory",
     "Finds recorded decisions, commits, and earlier changes that landed or were refused.",
     "memory", "search", .parameters = PARAMETERS(
         {"query", SV_MCP_TEXT, NULL, "Words, a path, a symbol or a line of code.", true})},
    {"run_snippet", "Run a snippet",
     "Runs a short program under strict limits. It sees neither the project nor the network.",
     "exec", .parameters = PARAMETERS(SNIPPET,
         {"input", SV_MCP_DOCUMENT, "input", "Its standard input.", false})},
    {"validate_snippet", "Test a snippet",
     "Runs a short program once for each case, as run_snippet would, and compares its output.",
     "validate", .parameters = PARAMETERS(SNIPPET,
         {"cases", SV_MCP_CASES, "cases", "Each case's standard input and expected output.", true})},
    {"read_more", "Read what a result left out",
     "Reads on in a result that has `truncated`. Give it one of the entries of `truncated.rest`.",
     .parameters = PARAMETERS(
         {"result", SV_MCP_NUMBER, NULL, "The number of the result.", true},
         {"at", SV_MCP_TEXT, NULL, "The place in it, such as /checks/0/output.", true},
         {"offset", SV_MCP_NUMBER, NULL, "The first byte of a text or item of a list.", false})},
    {0},
};
// clang-format on
