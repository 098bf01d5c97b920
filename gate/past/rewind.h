/* `rewind`: returning a sandbox's view to an earlier position, mounted or not. */
#pragma once

#include "gate/gate.h"
#include "journal/rewind.h"
#include "lib/json.h"

typedef struct {
    uint64_t from; /* the position before: rewinding to it takes this rewind back */
    uint64_t to;
    sv_rewind_survey paths;
} sv_rewound;

/* Adds a note and then the records; it erases none. A position that the journal has not reached is
 * SV_EXIT_USAGE, and one before a promotion that stands is SV_EXIT_NO. After any other failure, or
 * a kill, call it again. *result can be freed after either outcome. */
int sv_gate_rewind(const sv_gate *gate, uint64_t seq, sv_rewound *result, sv_error *err);
void sv_rewound_free(sv_rewound *result);

/* Adds toSeq, fromSeq, changeCount, and as much of "changes" and "pruned" as fits `limit` bytes. */
void sv_rewound_describe(const sv_rewound *result, size_t limit, cJSON *object);
