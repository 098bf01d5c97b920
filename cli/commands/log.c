#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "cli/records.h"
#include "gate/past/query.h"
#include "gate/past/range.h"
#include "gate/session/veil.h"
#include "journal/sizes.h"
#include "lib/text.h"

#define FOLLOW_INTERVAL_MS 100

static void read_patterns(const sv_call *call, sv_patterns *patterns)
{
    SV_AUTO(sv_strings) globs = {0};
    sv_option_values(call, "path", &globs);
    for (size_t i = 0; i < globs.count; i++)
        sv_patterns_add(patterns, globs.items[i]);
}

static int read_query(const sv_call *call, sv_query *query, sv_error *err)
{
    SV_AUTO(sv_strings) ops = {0};
    sv_option_values(call, "op", &ops);
    read_patterns(call, &query->paths);
    if (sv_query_choose_ops(query, &ops, err) < 0)
        return -1;
    return sv_option_number(call, "since", &query->since, err);
}

static void show_record(void *context, const cJSON *record)
{
    const sv_call *call = context;
    if (call->json)
        sv_print_json(cJSON_Duplicate(record, true));
    else
        sv_record_print(record);
}

/* Waits for the interval. False means that nobody reads standard output any more. */
static bool wait_for_more(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, FOLLOW_INTERVAL_MS) <= 0;
}

static int show_records(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_query) query = {.show = show_record, .context = call};
    if (read_query(call, &query, err) < 0)
        return -1;
    do {
        if (sv_query_run(&query, &call->sandbox, err) < 0 || sv_output_flush(err) < 0)
            return -1;
        sv_journal_rest(query.journal);
    } while (sv_option_given(call, "follow") && wait_for_more());
    return SV_EXIT_YES;
}

static void print_file_json(const char *path, uint64_t seq, const sv_past_file *file,
                            const sv_buf *bytes)
{
    const char *data = sv_buf_text(bytes);
    sv_hash hash = sv_hash_bytes(data, bytes->size);
    SV_AUTO_FREE char *mode = sv_format("%04o", file->version.mode & 07777);
    cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "path", path);
    cJSON_AddNumberToObject(json, "seq", (double)seq);
    sv_json_add_text(json, "type", S_ISLNK(file->version.mode) ? "symlink" : "file");
    sv_json_add_text(json, "mode", mode);
    cJSON_AddNumberToObject(json, "size", (double)bytes->size);
    sv_json_add_text(json, "hash", sv_hash_format(&hash).text);
    cJSON_AddBoolToObject(json, "exact", !file->seen_at);
    sv_json_add_exact(json, "contents", data, bytes->size);
    sv_print_json(json);
}

static int load_veil(const sv_call *call, const sv_past *past, sv_error *err)
{
    if (!call->veil)
        return 0;
    return sv_veil_load(call->veil, err) < 0 ? -1 : sv_veil_load_past(call->veil, past, err);
}

static bool is_hidden(const sv_call *call, const sv_past *past, const char *path)
{
    return call->veil && path && sv_veil_hides_past(call->veil, past, path);
}

static int show_file(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_past) past = {0};
    SV_AUTO(sv_buf) bytes = {0};
    SV_AUTO_FREE char *path = NULL;
    const sv_past_file *file = NULL;
    uint64_t seq = SV_JOURNAL_END;
    if (sv_option_number(call, "at", &seq, err) < 0 ||
        sv_project_resolve(&call->project, sv_option_value(call, "show"), &path, err) < 0 ||
        sv_past_find(&call->sandbox, path, seq, &past, &file, err) < 0 ||
        load_veil(call, &past, err) < 0)
        return -1;
    if (is_hidden(call, &past, path))
        return sv_error_set(err, SV_EXIT_NO, "denyRead hides %s from inside a run", path);
    if (file->version.size > SV_SIZE_MAX_LOADED) {
        sv_error_set(err, SV_EXIT_NO, "a file over %d GiB is not shown: %s",
                     (int)(SV_SIZE_MAX_LOADED / SV_GIB), path);
        return sv_error_remedy(err, "`sentvibe replay` writes it out");
    }
    int result = sv_version_read(past.journal, &file->version, &bytes);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read %s from the journal", path);
    seq = past.positions[0];
    if (file->seen_at && file->seen_at <= seq)
        sv_say("this is %s as it left the sandbox at record %ju; the journal has no edit of the "
               "real file since, nor lines merged from it",
               path, (uintmax_t)file->seen_at);
    else if (file->seen_at)
        sv_say("this is %s as the sandbox found it later; the real file may have differed at "
               "position %ju",
               path, (uintmax_t)seq);
    if (call->json)
        print_file_json(path, seq, file, &bytes);
    else
        sv_print_contents(stdout, &bytes);
    return SV_EXIT_YES;
}

static bool parse_range(const char *text, uint64_t *from, uint64_t *to)
{
    const char *dots = strstr(text, "..");
    if (!dots)
        return false;
    SV_AUTO_FREE char *first = sv_memdup(text, (size_t)(dots - text));
    return (!*first || sv_number_parse(first, from)) && (!dots[2] || sv_number_parse(dots + 2, to));
}

static int print_range(const sv_call *call, const sv_range *range, sv_error *err)
{
    sv_diff_source source = sv_range_source(range);
    if (!call->json && isatty(STDOUT_FILENO))
        return sv_diff_source_each(&source, SV_DIFF_READABLE, sv_patch_print_file, stdout, err);
    if (!call->json)
        return sv_diff_source_each(&source, SV_DIFF_APPLICABLE, sv_patch_write_file, stdout, err);
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_range_describe(range, json);
    if (sv_diff_source_describe(&source, false, json, err) < 0)
        return -1;
    sv_print_json(SV_STEAL(json));
    return 0;
}

static void leave_out_hidden(const sv_call *call, sv_range *range)
{
    for (size_t i = 0; i < range->count; i++) {
        sv_candidate_entry *entry = &range->entries[i];
        if (entry->implied || !(is_hidden(call, &range->past, entry->path) ||
                                is_hidden(call, &range->past, entry->from)))
            continue;
        entry->implied = true;
        *SV_APPEND(range->gaps, range->gap_count) =
            (sv_range_gap){entry->path, range->past.positions[0], "hidden by denyRead"};
    }
}

static int show_range(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_patterns) patterns = {0};
    SV_AUTO(sv_range) range = {0};
    const char *text = sv_option_value(call, "diff");
    uint64_t from = 0;
    uint64_t to = SV_JOURNAL_END;
    if (!parse_range(text, &from, &to))
        return sv_usage_error(call, err, "--diff takes two positions, as in 12..40, not '%s'",
                              text);
    read_patterns(call, &patterns);
    if (sv_range_read(&call->sandbox, from, to, &patterns, &range, err) < 0 ||
        load_veil(call, &range.past, err) < 0)
        return -1;
    leave_out_hidden(call, &range);
    if (print_range(call, &range, err) < 0)
        return -1;
    for (size_t i = 0; i < range.gap_count; i++)
        sv_say("the patch leaves out %s: its contents at position %ju were %s", range.gaps[i].path,
               (uintmax_t)range.gaps[i].seq, range.gaps[i].reason);
    return range.gap_count ? SV_EXIT_NO : SV_EXIT_YES;
}

/* The first whose option is given applies. */
static const struct {
    const char *option;
    const char *refuses[6];
    int (*run)(sv_call *call, sv_error *err);
} forms[] = {
    {"show", {"diff", "path", "op", "since", "follow"}, show_file},
    {"diff", {"at", "op", "since", "follow"}, show_range},
    {NULL, {"at"}, show_records},
};

static int show_log(sv_call *call, sv_error *err)
{
    size_t i = 0;
    while (forms[i].option && !sv_option_given(call, forms[i].option))
        i++;
    for (const char *const *other = forms[i].refuses; *other; other++)
        if (sv_option_given(call, *other))
            return sv_usage_error(call, err, "--%s %s --%s", *other,
                                  forms[i].option ? "does not go with" : "needs",
                                  forms[i].option ?: "show");
    sv_call_try_recovery(call);
    return forms[i].run(call, err);
}

static const sv_option options[] = {
    {"path", 0, "GLOB", "only paths that match, in gitignore syntax"},
    {"op", 0, "OP", "only this operation, such as write or verdict"},
    {"since", 0, "SEQ", "only the records after number SEQ"},
    {"follow", 'f', NULL, "keep printing records as they are added"},
    {"show", 0, "PATH", "print this file from the journal"},
    {"at", 0, "SEQ", "as it was after record SEQ, not at the end"},
    {"diff", 0, "FROM..TO", "print the patch from one position to another"},
    {0},
};

const sv_command sv_command_log = {
    .name = "log",
    .summary = "show the journal, or files as they were",
    .usage = "[--path GLOB] [--op OP] [--since SEQ] [-f]\n"
             "--show PATH [--at SEQ]\n"
             "--diff FROM..TO [--path GLOB]",
    .description = "Print the sandbox's journal, oldest first: every operation that changed the "
                   "view, with the process behind it, and every verdict and approval. --path "
                   "follows a file back through renames, and finds the verdicts and promotions "
                   "that concern it. --path and --op may be repeated. With --json, each line is "
                   "one record.",
    .options = options,
    .run = show_log,
};
