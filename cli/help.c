#include "cli/help.h"

#include <string.h>

#include "cli/output.h"

#define LINE_WIDTH 80

/* Each stands above a command of sv_commands, and those that follow it. */
static const struct {
    const sv_command *first;
    const char *heading;
} groups[] = {
    {&sv_command_run, "Run an agent"},     {&sv_command_status, "See and score its change"},
    {&sv_command_promote, "Decide on it"}, {&sv_command_history, "Look back"},
    {&sv_command_init, "Tune the gate"},   {&sv_command_guidance, "For agents and other programs"},
    {&sv_command_list, "Housekeeping"},
};

static void print_paragraph(FILE *out, const char *text)
{
    while (*text) {
        size_t size = strlen(text);
        const char *gap = size > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;
        if (gap)
            size = (size_t)(gap - text);
        sv_print_line(out, SV_PLAIN, "%.*s", (int)size, text);
        text += size + (gap != NULL);
    }
}

static void print_heading(FILE *out, const char *heading)
{
    sv_print_newline(out);
    sv_print_line(out, SV_BOLD, "%s:", heading);
}

static void print_options(FILE *out, const char *heading, const sv_option *options)
{
    print_heading(out, heading);
    for (const sv_option *option = options; option->name; option++) {
        SV_AUTO_FREE char *name = sv_format("--%s %s", option->name, option->value ?: "");
        if (option->letter)
            sv_print(out, SV_PLAIN, "  -%c, ", option->letter);
        else
            sv_print(out, SV_PLAIN, "      ");
        sv_print_line(out, SV_PLAIN, "%-19s %s", name, option->help);
    }
}

static void print_usage(FILE *out, const sv_command *command)
{
    SV_AUTO_FREE char *forms = sv_strdup(command->usage ?: "");
    char *rest = forms;
    for (const char *label = "Usage:"; rest; label = "") {
        const char *form = strsep(&rest, "\n");
        sv_print(out, SV_BOLD, "%-7s", label);
        sv_print_line(out, SV_PLAIN, "sentvibe %s%s%s", command->name, *form ? " " : "", form);
    }
}

static void print_commands(FILE *out)
{
    for (const sv_command *const *command = sv_commands; *command; command++) {
        for (size_t i = 0; i < SV_COUNT(groups); i++)
            if (groups[i].first == *command)
                print_heading(out, groups[i].heading);
        sv_print_line(out, SV_PLAIN, "  %-10s %s", (*command)->name, (*command)->summary);
    }
}

static void print_overview(FILE *out)
{
    sv_print(out, SV_BOLD, "Usage: ");
    sv_print_line(out, SV_PLAIN, "sentvibe [OPTION...] COMMAND [ARG...]");
    sv_print_newline(out);
    print_paragraph(out, "Run a coding agent, or any command, on a project without trusting it. "
                         "Its writes go to a journal, and reach the project only by scoring 95 or "
                         "more, or on your word. Start with `sentvibe run -- COMMAND`.");
    print_commands(out);
    print_options(out, "Options, before or after the command", sv_global_options);
    sv_print_newline(out);
    print_paragraph(out, "Exit status: 0 yes, 1 no, 2 bad usage or configuration, 3 conflict, 125 "
                         "SentVibe itself failed. For more, see `sentvibe COMMAND --help` and "
                         "sentvibe(1).");
}

void sv_help_print(FILE *out, const sv_command *command)
{
    if (!command) {
        print_overview(out);
        return;
    }
    print_usage(out, command);
    sv_print_newline(out);
    print_paragraph(out, command->description);
    if (command->options)
        print_options(out, "Options", command->options);
    print_options(out, "Options of every command", sv_global_options);
}
