/* What an English message is after, by rules alone. */
#pragma once

#include "lib/mem.h"

/* An intent is acted on only above this confidence. */
#define SV_INTENT_SURE 0.7

#define SV_INTENT_WRITE "write_code"
#define SV_INTENT_REVIEW "review_code"
#define SV_INTENT_OTHER "other"

typedef struct {
    const char *name;  /* one of the three above */
    double confidence; /* from 0 to 1: the weight of the cues, not a measured probability */
} sv_intent;

sv_intent sv_intent_detect(const char *message);
