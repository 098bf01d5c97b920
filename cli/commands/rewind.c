#include "gate/past/rewind.h"
#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"

#define MOST_NAMED 20

static void report(const sv_call *call, const sv_rewound *result)
{
    const sv_strings *changed = &result->paths.changed;
    for (size_t i = 0; i < SV_MIN(changed->count, MOST_NAMED); i++)
        sv_print_line(stdout, SV_PLAIN, "  %s", changed->items[i]);
    sv_print_omitted(stdout, changed->count, MOST_NAMED);
    for (size_t i = 0; i < result->paths.pruned.count; i++)
        sv_say("%s stays as it is: its contents at %ju were pruned", result->paths.pruned.items[i],
               (uintmax_t)result->to);
    SV_AUTO_FREE char *again = sv_call_suggest(call, "sentvibe rewind");
    sv_say("rewound %zu path%s to position %ju; `%s %ju` takes that back", changed->count,
           sv_plural(changed->count), (uintmax_t)result->to, again, (uintmax_t)result->from);
}

static int rewind_view(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_rewound) result = {0};
    uint64_t seq;
    if (!sv_number_parse(call->operands.items[0], &seq))
        return sv_usage_error(call, err, "'%s' is not the number of a record",
                              call->operands.items[0]);
    if (sv_gate_rewind(&call->gate, seq, &result, err) < 0)
        return -1;
    if (call->json) {
        cJSON *json = sv_call_json(call);
        sv_rewound_describe(&result, SIZE_MAX, json);
        sv_print_json(json);
    } else {
        report(call, &result);
    }
    return SV_EXIT_YES;
}

const sv_command sv_command_rewind = {
    .name = "rewind",
    .summary = "return the view to an earlier position",
    .usage = "SEQ",
    .description = "Return the view to how it was after record SEQ of `sentvibe log`. This adds "
                   "records and erases none, so a rewind can itself be rewound. The real files are "
                   "not touched: to go back past a promotion, undo it first.",
    .operand = "SEQ",
    .min_operands = 1,
    .max_operands = 1,
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = rewind_view,
};
