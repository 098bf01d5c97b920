#include "gate/doctor/doctor.h"

#include <signal.h>

#include "cli/command.h"
#include "cli/output.h"

#define STATUS_WIDTH 9
#define NAME_WIDTH 19

static const struct {
    const char *name;
    sv_style style;
} statuses[] = {
    [SV_DOCTOR_OK] = {"ok", SV_GOOD},
    [SV_DOCTOR_WARNING] = {"warning", SV_WARN},
    [SV_DOCTOR_FAILED] = {"failed", SV_BAD},
    [SV_DOCTOR_SKIPPED] = {"skipped", SV_FAINT},
};

static const struct {
    sv_doctor_use use;
    const char *name;
} uses[] = {{SV_USE_RUN, "run"}, {SV_USE_MOUNT, "mount"}, {SV_USE_EXEC, "exec"}};

typedef struct {
    cJSON *checks;                 /* NULL unless a document was asked for */
    sv_buf causes[SV_COUNT(uses)]; /* the findings that break each use */
} summary;

static void summary_free(summary *self)
{
    for (size_t i = 0; i < SV_COUNT(uses); i++)
        sv_buf_free(&self->causes[i]);
}

static void print_finding(const sv_doctor_finding *finding)
{
    sv_style style = statuses[finding->status].style;
    sv_print(stdout, style, "%-*s", STATUS_WIDTH, statuses[finding->status].name);
    sv_print_line(stdout, style == SV_FAINT ? style : SV_PLAIN, "%-*s%s", NAME_WIDTH, finding->name,
                  finding->detail);
    if (finding->remedy)
        sv_print_line(stdout, SV_ACCENT, "%*s%s", STATUS_WIDTH, "", finding->remedy);
}

static void add_finding(cJSON *checks, const sv_doctor_finding *finding)
{
    cJSON *json = sv_json_append_object(checks);
    sv_json_add_text(json, "name", finding->name);
    sv_json_add_text(json, "status", statuses[finding->status].name);
    sv_json_add_text(json, "detail", finding->detail);
    sv_json_add_text(json, "remedy", finding->remedy);
    cJSON *breaks = cJSON_AddArrayToObject(json, "breaks");
    for (size_t i = 0; i < SV_COUNT(uses); i++)
        if (finding->breaks & uses[i].use)
            cJSON_AddItemToArray(breaks, sv_json_text(uses[i].name));
}

static void take_finding(void *context, const sv_doctor_finding *finding)
{
    summary *self = context;
    for (size_t i = 0; i < SV_COUNT(uses); i++)
        if (finding->breaks & uses[i].use)
            sv_buf_printf(&self->causes[i], "%s%s", self->causes[i].size ? ", " : "",
                          finding->name);
    if (self->checks)
        add_finding(self->checks, finding);
    else
        print_finding(finding);
}

static void print_uses(const summary *self)
{
    sv_print_newline(stdout);
    for (size_t i = 0; i < SV_COUNT(uses); i++) {
        sv_print(stdout, SV_BOLD, "%-*s", STATUS_WIDTH, uses[i].name);
        if (self->causes[i].size)
            sv_print_line(stdout, SV_BAD, "does not work: see %s", self->causes[i].data);
        else
            sv_print_line(stdout, SV_GOOD, "works");
    }
}

static int doctor(sv_call *call, sv_error *err)
{
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    cJSON *works = cJSON_AddObjectToObject(json, "works");
    SV_AUTO(summary) seen = {.checks = call->json ? cJSON_AddArrayToObject(json, "checks") : NULL};
    /* A reader that goes away must not end the examination before it has cleared up. */
    (void)signal(SIGPIPE, SIG_IGN);
    int broken = sv_doctor_examine(take_finding, &seen, err);
    if (broken < 0)
        return -1;
    for (size_t i = 0; i < SV_COUNT(uses); i++)
        cJSON_AddBoolToObject(works, uses[i].name, !seen.causes[i].size);
    if (call->json)
        sv_print_json(SV_STEAL(json));
    else
        print_uses(&seen);
    return broken ? SV_EXIT_NO : SV_EXIT_YES;
}

const sv_command sv_command_doctor = {
    .name = "doctor",
    .summary = "say what this machine can enforce, and how to mend the rest",
    .usage = "",
    .description = "Try each kernel feature and tool that SentVibe relies on, and lastly a whole "
                   "jail, and print the remedy for what is missing. It needs no project and leaves "
                   "nothing behind. Exit 0 if `run`, `mount` and `exec` all work, even with "
                   "warnings, and otherwise 1.",
    .needs = SV_NEEDS_NOTHING,
    .run = doctor,
};
