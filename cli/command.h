/* What a command is, and one call of it. A new command is a file in cli/commands/ and a row in
 * cli/commands.c; its parsing and its --help follow from its description.
 */
#pragma once

#include "gate/gate.h"

#define SV_ANY_NUMBER SIZE_MAX
/* Set by `mcp` for its children. Not an option, which a run's socket would have to know. */
#define SV_FOR_AGENT "SENTVIBE_FOR_AGENT"

typedef struct {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    const char *value; /* what its value is called in the help; NULL for a flag */
    const char *help;
} sv_option;

/* What is opened before the command runs. */
typedef enum {
    SV_NEEDS_SANDBOX,          /* made on first use */
    SV_NEEDS_EXISTING_SANDBOX, /* one that -s names must exist */
    SV_NEEDS_PROJECT,
    SV_NEEDS_NOTHING,
} sv_needs;

typedef struct sv_call sv_call;

typedef struct {
    const char *name;
    const char *summary;
    const char *usage; /* what follows the name; a line for each form */
    const char *description;
    const sv_option *options; /* ends in a zeroed one; or NULL */
    const char *operand;      /* what is missing when there are too few */
    size_t min_operands;
    size_t max_operands;
    bool takes_command; /* the first operand ends the options */
    sv_needs needs;
    /* Returns the exit status, or -1 after filling in err. */
    int (*run)(sv_call *call, sv_error *err);
} sv_command;

typedef struct {
    const sv_option *option;
    const char *value; /* "" for a flag */
} sv_given_option;

struct sv_call {
    const sv_command *command; /* NULL when none was named */
    sv_given_option *options;
    size_t option_count;
    sv_strings operands;
    bool json;

    sv_project project;
    sv_sandbox sandbox;
    sv_gate gate;
    /* NULL, unless it came from inside a run or from `mcp`: then it must show nothing that this
     * hides. */
    struct sv_veil *veil;
};

extern const sv_command *const sv_commands[]; /* ends in NULL */
extern const sv_option sv_global_options[];

extern const sv_command sv_command_run, sv_command_mount, sv_command_unmount, sv_command_status,
    sv_command_diff, sv_command_score, sv_command_submit, sv_command_gate, sv_command_promote,
    sv_command_discard, sv_command_list, sv_command_remove, sv_command_log, sv_command_verify,
    sv_command_replay, sv_command_memory, sv_command_help, sv_command_gc, sv_command_resolve,
    sv_command_reject, sv_command_undo, sv_command_rewind, sv_command_export, sv_command_init,
    sv_command_calibrate, sv_command_guidance, sv_command_mcp, sv_command_rules, sv_command_history,
    sv_command_exec, sv_command_validate, sv_command_doctor;
extern const sv_command sv_command_serve, sv_command_token;

/* An unknown name is SV_EXIT_USAGE, with the nearest known one. */
int sv_command_find(const char *name, const sv_command **command, sv_error *err);

/* The whole of a program. `command` is the one that it stands for, or NULL to read it from argv. */
int sv_command_main(const sv_command *command, char **argv);
