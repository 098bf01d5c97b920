/* Notes are printed by the shape of their members, so a new note or member needs no code here. */
#include "cli/records.h"

#include <string.h>

#include "cli/output.h"
#include "journal/record.h"
#include "lib/text.h"

/* A longer value gets a line of its own. */
#define LONGEST_INLINE 48
#define LONGEST_COMMAND_LINE 100
#define MOST_LISTED 20

static bool is_one_of(const char *key, const char *const *keys)
{
    for (; *keys; keys++)
        if (strcmp(key, *keys) == 0)
            return true;
    return false;
}

/* Advice and a check's output are for --json. */
static bool is_worth_showing(const cJSON *member)
{
    static const char *const bulky[] = {"feedback", "memo", "output", "suggestion", NULL};
    bool empty = cJSON_IsString(member)
                     ? !*member->valuestring
                     : (cJSON_IsArray(member) || cJSON_IsObject(member)) && !member->child;
    return !empty && !cJSON_IsNull(member) && !is_one_of(member->string, bulky) &&
           !sv_text_ends(member->string, "Hex");
}

static bool is_detail(const cJSON *member)
{
    static const char *const columns[] = {"seq", "time",    "op",  "path", "to",
                                          "pid", "command", "run", "argv", NULL};
    return is_worth_showing(member) && !is_one_of(member->string, columns);
}

static bool fits_inline(const cJSON *member)
{
    return !member->child &&
           (!cJSON_IsString(member) || strlen(member->valuestring) <= LONGEST_INLINE);
}

static void print_pair(sv_style style, const cJSON *member)
{
    SV_AUTO_FREE char *value = sv_json_print(member);
    sv_print(stdout, style, " %s=%s", member->string, value);
}

static void print_value(const cJSON *value)
{
    if (cJSON_IsObject(value)) {
        for (const cJSON *member = value->child; member; member = member->next)
            if (is_worth_showing(member) && !cJSON_IsFalse(member))
                print_pair(SV_PLAIN, member);
        return;
    }
    SV_AUTO_FREE char *text = sv_json_print(value);
    sv_print(stdout, SV_PLAIN, " %s", cJSON_IsString(value) ? value->valuestring : text);
}

static void print_row(const char *label, const cJSON *value)
{
    sv_print(stdout, SV_FAINT, "%9s%-10s", "", label);
    print_value(value);
    sv_print_newline(stdout);
}

/* Findings and checks are what a verdict rested on, so only lists of paths are cut short. */
static void print_rows(const cJSON *member)
{
    static const char *const whole[] = {"findings", "checks", NULL};
    if (!cJSON_IsArray(member)) {
        print_row(member->string, member);
        return;
    }
    size_t limit = is_one_of(member->string, whole) ? SIZE_MAX : MOST_LISTED;
    size_t count = 0;
    for (const cJSON *item = member->child; item; item = item->next)
        if (count++ < limit)
            print_row(count == 1 ? member->string : "", item);
    if (count > limit)
        sv_print_line(stdout, SV_FAINT, "%20sand %zu more in --json", "", count - limit);
}

static void print_command_line(const cJSON *argv, size_t limit)
{
    SV_AUTO(sv_buf) line = {0};
    for (const cJSON *word = argv ? argv->child : NULL; word; word = word->next) {
        SV_AUTO_FREE char *quoted = sv_text_to_shell(word->valuestring ?: "", "=:,@");
        sv_buf_printf(&line, " %s", quoted);
    }
    if (line.size > limit) {
        sv_buf_resize(&line, sv_text_char_start(line.data, limit));
        sv_buf_add_text(&line, "...");
    }
    sv_print(stdout, SV_PLAIN, "%s", sv_buf_text(&line));
}

static void print_actor(const cJSON *record)
{
    double pid = sv_json_get_number(record, "pid", 0);
    const cJSON *argv = cJSON_GetObjectItem(record, "argv");
    if (pid > 0)
        sv_print(stdout, SV_PLAIN, " by %s[%.0f]", sv_json_get_string(record, "command"), pid);
    if (pid > 0 && argv)
        sv_print(stdout, SV_FAINT, " in run %.0f:", sv_json_get_number(record, "run", 0));
    print_command_line(argv, pid > 0 ? LONGEST_COMMAND_LINE : SIZE_MAX);
}

void sv_record_print(const cJSON *record)
{
    const char *op = sv_json_get_text(record, "op");
    bool is_note = sv_op_is_note(sv_op_parse(op));
    SV_AUTO_FREE char *path = sv_json_get_path(record, "path");
    SV_AUTO_FREE char *to = sv_json_get_path(record, "to");
    sv_print(stdout, SV_FAINT, "%6.0f %s ", sv_json_get_number(record, "seq", 0),
             sv_json_get_text(record, "time"));
    sv_print(stdout, is_note ? SV_WARN : SV_ACCENT, "%-8s", op);
    if (path)
        sv_print(stdout, SV_PLAIN, " %s", *path ? path : ".");
    if (to)
        sv_print(stdout, SV_PLAIN, " -> %s", to);
    for (const cJSON *member = record->child; member; member = member->next)
        if (is_detail(member) && (!is_note || fits_inline(member)))
            print_pair(is_note ? SV_PLAIN : SV_FAINT, member);
    print_actor(record);
    sv_print_newline(stdout);
    for (const cJSON *member = record->child; is_note && member; member = member->next)
        if (is_detail(member) && !fits_inline(member))
            print_rows(member);
}
