#include "jail/snippet/outcome.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

const char *sv_snippet_verdict_name(sv_snippet_verdict verdict)
{
    static const char *const names[] = {
        [SV_SNIPPET_OK] = "ok",         [SV_SNIPPET_ERROR] = "error",
        [SV_SNIPPET_SYNTAX] = "syntax", [SV_SNIPPET_TIMEOUT] = "timeout",
        [SV_SNIPPET_MEMORY] = "memory", [SV_SNIPPET_OUTPUT_LIMIT] = "output-limit",
    };
    return names[verdict];
}

/* Returns whether the ending is a limit's. SV_STRICT_SIGNALLED stands for the stack. */
static bool blame_limit(sv_snippet_outcome *outcome, const char *who, sv_strict_ending ending,
                        const sv_strict_limits *limits)
{
    const struct {
        sv_snippet_verdict verdict;
        const char *name, *deed;
        uint64_t amount;
        const char *unit;
    } rows[] = {
        [SV_STRICT_TIMED_OUT] = {SV_SNIPPET_TIMEOUT, "time", "ran out of time",
                                 (uint64_t)limits->time_ms, " ms"},
        [SV_STRICT_OUT_OF_MEMORY] = {SV_SNIPPET_MEMORY, "memory", "ran out of memory",
                                     limits->memory >> 20, " MiB"},
        [SV_STRICT_FLOODED] = {SV_SNIPPET_OUTPUT_LIMIT, "output", "printed too much output",
                               limits->output, " bytes"},
        [SV_STRICT_SIGNALLED] = {SV_SNIPPET_ERROR, "stack",
                                 "recursed too deeply or ran out of stack", limits->stack >> 10,
                                 " KiB"},
        [SV_STRICT_TOO_MANY_PROCESSES] = {SV_SNIPPET_ERROR, "processes",
                                          "started too many processes or threads",
                                          (uint64_t)limits->processes, ""},
        [SV_STRICT_SCRATCH_FULL] = {SV_SNIPPET_ERROR, "scratch", "filled its scratch space",
                                    limits->scratch >> 20, " MiB"},
    };
    if (ending >= SV_COUNT(rows) || !rows[ending].name)
        return false;
    outcome->verdict = rows[ending].verdict;
    outcome->limit = rows[ending].name;
    snprintf(outcome->message, sizeof outcome->message, "the %s %s (the limit is %" PRIu64 "%s)",
             who, rows[ending].deed, rows[ending].amount, rows[ending].unit);
    return true;
}

static void blame_ending(sv_snippet_outcome *outcome, const char *who)
{
    outcome->verdict = SV_SNIPPET_ERROR;
    if (outcome->signal)
        snprintf(outcome->message, sizeof outcome->message, "the %s was ended by signal %d (%s)",
                 who, outcome->signal, strsignal(outcome->signal));
    else
        snprintf(outcome->message, sizeof outcome->message, "the %s exited with status %d", who,
                 outcome->exit_code);
}

static void take_ending(sv_snippet_outcome *outcome, sv_strict_result *result)
{
    outcome->exit_code = result->exit_code;
    outcome->signal = result->signal;
    outcome->errors = result->errors;
    result->errors = (sv_buf){0};
}

void sv_snippet_outcome_judge(sv_snippet_outcome *outcome, sv_strict_result *result,
                              bool overflowed, const sv_strict_limits *limits)
{
    take_ending(outcome, result);
    outcome->output = result->output;
    result->output = (sv_buf){0};
    outcome->time_ms = result->wall_ms;
    outcome->memory_kib = result->peak_kib;
    if (overflowed)
        blame_limit(outcome, "snippet", SV_STRICT_SIGNALLED, limits);
    else if (result->ending != SV_STRICT_SIGNALLED &&
             blame_limit(outcome, "snippet", result->ending, limits))
        return;
    else if (result->exit_code != 0)
        blame_ending(outcome, "snippet");
}

void sv_snippet_outcome_reject(sv_snippet_outcome *outcome, sv_strict_result *result,
                               const sv_strict_limits *limits)
{
    take_ending(outcome, result);
    /* Warnings are off, so a compiler that floods does so with errors. */
    if (result->ending == SV_STRICT_EXITED || result->ending == SV_STRICT_FLOODED) {
        outcome->verdict = SV_SNIPPET_SYNTAX;
        snprintf(outcome->message, sizeof outcome->message,
                 "the snippet is not valid, and none of it has run");
    } else if (result->ending == SV_STRICT_SIGNALLED) {
        blame_ending(outcome, "compiler");
    } else {
        blame_limit(outcome, "compiler", result->ending, limits);
    }
}

void sv_snippet_outcome_copy(sv_snippet_outcome *to, const sv_snippet_outcome *from)
{
    *to = *from;
    to->output = to->errors = (sv_buf){0};
    sv_buf_add(&to->output, sv_buf_text(&from->output), from->output.size);
    sv_buf_add(&to->errors, sv_buf_text(&from->errors), from->errors.size);
}

char *sv_snippet_outcome_error(const sv_snippet_outcome *outcome)
{
    SV_AUTO_FREE char *errors =
        sv_text_to_utf8(sv_buf_text(&outcome->errors), outcome->errors.size);
    if (!*outcome->message || (*errors && !outcome->limit && !outcome->signal))
        return SV_STEAL(errors);
    return sv_format("%s%s%s", errors, !*errors || sv_text_ends(errors, "\n") ? "" : "\n",
                     outcome->message);
}

cJSON *sv_snippet_outcome_json(const sv_snippet_outcome *outcome)
{
    const char *output = sv_buf_text(&outcome->output);
    size_t size = outcome->output.size;
    SV_AUTO_FREE char *error = sv_snippet_outcome_error(outcome);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddBoolToObject(json, "success", outcome->verdict == SV_SNIPPET_OK);
    sv_json_add_text(json, "verdict", sv_snippet_verdict_name(outcome->verdict));
    sv_json_add_bytes(json, "output", output, size);
    if (strlen(output) != size || !sv_text_is_utf8(output, size)) {
        SV_AUTO_FREE char *hex = sv_text_to_hex(output, size);
        sv_json_add_text(json, "outputHex", hex);
    }
    sv_json_add_text(json, "error", error);
    cJSON_AddNumberToObject(json, "exitCode", outcome->exit_code);
    cJSON_AddNumberToObject(json, "executionTimeMs", (double)outcome->time_ms);
    cJSON_AddNumberToObject(json, "memoryUsedKb", (double)outcome->memory_kib);
    sv_json_add_text(json, "limit", outcome->limit);
    sv_json_add_text(json, "message", *outcome->message ? outcome->message : NULL);
    return json;
}

void sv_snippet_outcome_free(sv_snippet_outcome *outcome)
{
    sv_buf_free(&outcome->output);
    sv_buf_free(&outcome->errors);
}
