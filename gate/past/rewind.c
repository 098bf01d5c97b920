#include "gate/past/rewind.h"

#include <string.h>
#include <unistd.h>

#include "gate/git/import.h"
#include "gate/past/versions.h"
#include "gate/server/control.h"
#include "lib/user.h"

/* A record has a size limit. The records after the note name every path in any case. */
#define MAX_NOTE_PATH_BYTES (256U << 10)

static void add_paths(cJSON *object, const char *key, const sv_strings *paths, size_t limit)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0, bytes = 0; i < paths->count && bytes < limit; i++) {
        sv_json_add_path(sv_json_append_object(list), "path", paths->items[i]);
        bytes += strlen(paths->items[i]) + sizeof "{\"path\":\"\"}";
    }
}

void sv_rewound_describe(const sv_rewound *result, size_t limit, cJSON *object)
{
    cJSON_AddNumberToObject(object, "toSeq", (double)result->to);
    cJSON_AddNumberToObject(object, "fromSeq", (double)result->from);
    cJSON_AddNumberToObject(object, "changeCount", (double)result->paths.changed.count);
    add_paths(object, "changes", &result->paths.changed, limit);
    add_paths(object, "pruned", &result->paths.pruned, limit);
}

static char *write_note(const sv_rewound *result)
{
    SV_AUTO_FREE char *who = sv_user_name();
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_json_add_text(note, "who", who);
    sv_rewound_describe(result, MAX_NOTE_PATH_BYTES, note);
    return sv_json_print(note);
}

static int survey(const sv_sandbox *sandbox, sv_rewound *result, sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *now = NULL;
    SV_AUTO_JOURNAL sv_journal *then = NULL;
    if (sv_control_snapshot(sandbox, NULL, NULL, &now, err) < 0)
        return -1;
    result->from = sv_journal_seq(now);
    if (sv_past_check_position(now, result->to, err) < 0 ||
        sv_journal_read(sandbox->fd, SV_SANDBOX_JOURNAL, result->to, NULL, NULL, &then, err) < 0 ||
        sv_rewind_check(then, result->from, err) < 0)
        return -1;
    sv_rewind_survey_make(then, now, &result->paths);
    return 0;
}

int sv_gate_rewind(const sv_gate *gate, uint64_t seq, sv_rewound *result, sv_error *err)
{
    *result = (sv_rewound){.to = seq};
    if (sv_gate_recover(gate->sandbox->project, &gate->listener, err) < 0 ||
        survey(gate->sandbox, result, err) < 0)
        return -1;
    /* Once out of the view, the contents of .git can be pruned. */
    sv_git_import(gate);
    SV_AUTO_FREE char *note = write_note(result);
    const sv_edit edits[] = {
        {.kind = SV_EDIT_NOTE, .op = SV_OP_REWIND, .data = note, .size = strlen(note)},
        {.kind = SV_EDIT_REWIND, .seq = seq},
    };
    if (sv_control_edit(gate->sandbox, edits, SV_COUNT(edits), err) == 0)
        return 0;
    return *err->remedy ? -1
                        : sv_error_remedy(err,
                                          "the view may be partly rewound; rewind again, to %ju to "
                                          "finish or to %ju to go back",
                                          (uintmax_t)seq, (uintmax_t)result->from);
}

void sv_rewound_free(sv_rewound *result)
{
    sv_rewind_survey_free(&result->paths);
}
