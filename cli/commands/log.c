#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "journal/audit.h"
#include "lib/pattern.h"
#include "lib/text.h"

#define FOLLOW_INTERVAL_MS 100
/* Longer values, such as a verdict's findings, are for --json. */
#define LONGEST_DETAIL 200

typedef struct {
    bool json;
    uint64_t since;
    bool hidden[SV_OP_LIMIT];
    sv_patterns paths;
} log_filter;

static void log_filter_free(log_filter *filter)
{
    sv_patterns_free(&filter->paths);
}

static int unknown_op(const char *name, sv_error *err)
{
    SV_AUTO(sv_buf) known = {0};
    for (uint64_t op = 0; op < SV_OP_LIMIT; op++)
        if (sv_op_name(op))
            sv_buf_printf(&known, " %s", sv_op_name(op));
    sv_error_set(err, SV_EXIT_USAGE, "'%s' is not an operation", name);
    return sv_error_remedy(err, "use one of:%s", sv_buf_text(&known));
}

static int read_filter(const sv_call *call, log_filter *filter, sv_error *err)
{
    SV_AUTO(sv_strings) ops = {0};
    SV_AUTO(sv_strings) globs = {0};
    sv_option_values(call, "op", &ops);
    sv_option_values(call, "path", &globs);
    for (size_t i = 0; i < globs.count; i++)
        sv_patterns_add(&filter->paths, globs.items[i]);
    for (size_t op = 0; op < SV_OP_LIMIT; op++)
        filter->hidden[op] = ops.count > 0;
    for (size_t i = 0; i < ops.count; i++) {
        sv_op op = sv_op_parse(ops.items[i]);
        if (!op)
            return unknown_op(ops.items[i], err);
        filter->hidden[op] = false;
    }
    return sv_option_number(call, "since", &filter->since, err);
}

static bool path_matches(const log_filter *filter, const sv_record *record, const cJSON *json,
                         const char *key)
{
    SV_AUTO_FREE char *path = sv_json_get_path(json, key);
    bool is_dir = record->op == SV_OP_MKDIR || record->op == SV_OP_RMDIR || S_ISDIR(record->mode);
    return path && sv_patterns_match(&filter->paths, path, is_dir);
}

static bool has_own_column(const char *key)
{
    static const char *const keys[] = {"seq", "time", "op", "path", "to", "pid", "command"};
    for (size_t i = 0; i < SV_COUNT(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return sv_text_ends(key, "Hex");
}

static void print_details(const cJSON *json)
{
    for (const cJSON *member = json->child; member; member = member->next) {
        if (has_own_column(member->string) || cJSON_IsNull(member))
            continue;
        SV_AUTO_FREE char *value = sv_json_print(member);
        sv_print(stdout, SV_FAINT, " %s=%s", member->string,
                 strlen(value) > LONGEST_DETAIL ? "..." : value);
    }
}

static void print_record(const sv_record *record, const cJSON *json)
{
    SV_AUTO_FREE char *path = sv_json_get_path(json, "path");
    SV_AUTO_FREE char *to = sv_json_get_path(json, "to");
    sv_print(stdout, SV_FAINT, "%6ju %s ", (uintmax_t)record->seq,
             sv_time_format(record->time).text);
    sv_print(stdout, sv_op_is_note(record->op) ? SV_WARN : SV_ACCENT, "%-8s",
             sv_op_name(record->op));
    if (path)
        sv_print(stdout, SV_PLAIN, " %s", *path ? path : ".");
    if (to)
        sv_print(stdout, SV_PLAIN, " -> %s", to);
    print_details(json);
    if (record->pid)
        sv_print(stdout, SV_PLAIN, " by %s[%ju]", record->command ?: "", (uintmax_t)record->pid);
    sv_print_newline(stdout);
}

static int show_record(void *context, const sv_journal *journal, const sv_record *record,
                       sv_error *err SV_UNUSED)
{
    const log_filter *filter = context;
    if (record->seq <= filter->since || !sv_op_name(record->op) || filter->hidden[record->op])
        return 0;
    SV_AUTO_JSON cJSON *json = sv_audit_describe(journal, record);
    if (filter->paths.lines.count && !path_matches(filter, record, json, "path") &&
        !path_matches(filter, record, json, "to"))
        return 0;
    if (filter->json)
        sv_print_json(SV_STEAL(json));
    else
        print_record(record, json);
    return 0;
}

/* Waits for the interval. False means that nobody reads standard output any more. */
static bool wait_for_more(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, FOLLOW_INTERVAL_MS) <= 0;
}

static int read_more(const sv_call *call, sv_journal **journal, log_filter *filter, sv_error *err)
{
    if (sv_journal_seq(*journal))
        return sv_journal_read_more(*journal, SV_JOURNAL_END, show_record, filter, err);
    /* It may not have existed until now. */
    sv_journal_free(journal);
    return sv_journal_read(call->sandbox.fd, SV_SANDBOX_JOURNAL, SV_JOURNAL_END, show_record,
                           filter, journal, err);
}

static int follow(const sv_call *call, sv_journal **journal, log_filter *filter, sv_error *err)
{
    while (sv_output_flush(err) == 0) {
        if (!wait_for_more())
            return SV_EXIT_YES;
        if (read_more(call, journal, filter, err) < 0)
            break;
    }
    return -1;
}

static int show_log(sv_call *call, sv_error *err)
{
    SV_AUTO(log_filter) filter = {.json = call->json};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (read_filter(call, &filter, err) < 0)
        return -1;
    sv_call_try_recovery(call);
    if (sv_control_snapshot(&call->sandbox, show_record, &filter, &journal, err) < 0)
        return -1;
    return sv_option_given(call, "follow") ? follow(call, &journal, &filter, err) : SV_EXIT_YES;
}

static const sv_option options[] = {
    {"path", 0, "GLOB", "only paths that match, in gitignore syntax"},
    {"op", 0, "OP", "only this operation, such as write or verdict"},
    {"since", 0, "SEQ", "only the records after number SEQ"},
    {"follow", 'f', NULL, "keep printing records as they are added"},
    {0},
};

const sv_command sv_command_log = {
    .name = "log",
    .summary = "show the journal",
    .usage = "[--path GLOB] [--op OP] [--since SEQ] [-f]",
    .description = "Print the sandbox's journal, oldest first: every operation that changed the "
                   "view, with the process behind it, and every verdict and approval. --path and "
                   "--op may be repeated. With --json, each line is one record.",
    .options = options,
    .run = show_log,
};
