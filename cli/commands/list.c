#include <inttypes.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "gate/sandboxes.h"

static void print_row(const sv_summary *summary, int width)
{
    SV_AUTO_FREE char *size = sv_format_size(summary->bytes);
    sv_print(stdout, SV_PLAIN, "%-*s  %7zu  %8" PRIu64 "  %10s  ", width, summary->name,
             summary->changes, summary->seq, size);
    if (summary->fault)
        sv_print(stdout, SV_BAD, "damaged: %s", summary->fault);
    else if (summary->view.jailed)
        sv_print(stdout, SV_PLAIN, "running");
    else if (summary->view.pid)
        sv_print(stdout, SV_PLAIN, "mounted at %s", summary->view.mountpoint);
    else
        sv_print(stdout, SV_PLAIN, "idle");
    if (summary->conflicts)
        sv_print(stdout, SV_BAD, ", %zu conflict%s", summary->conflicts,
                 sv_plural(summary->conflicts));
    sv_print_newline(stdout);
}

static void print_table(const sv_summaries *summaries)
{
    int width = (int)strlen("SANDBOX");
    for (size_t i = 0; i < summaries->count; i++)
        width = SV_MAX(width, (int)strlen(summaries->items[i].name));
    sv_print_line(stdout, SV_BOLD, "%-*s  %7s  %8s  %10s  %s", width, "SANDBOX", "PENDING",
                  "RECORDS", "SIZE", "STATE");
    for (size_t i = 0; i < summaries->count; i++)
        print_row(&summaries->items[i], width);
}

static int list(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_summaries) summaries = {0};
    if (sv_summaries_read(&call->project, &sv_output_listener, &summaries, err) < 0)
        return -1;
    if (call->json)
        sv_print_json(sv_summaries_json(&call->project, &summaries));
    else if (summaries.count)
        print_table(&summaries);
    else
        sv_say("%s has no sandboxes yet", call->project.path);
    return SV_EXIT_YES;
}

const sv_command sv_command_list = {
    .name = "list",
    .summary = "list the project's sandboxes",
    .description = "List the project's sandboxes: how many changes each has pending, its size on "
                   "disk, and whether it is in use.",
    .needs = SV_NEEDS_PROJECT,
    .run = list,
};
