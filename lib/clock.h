/* Reading the clocks, and times as text. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Nanoseconds since the epoch. */
int64_t sv_time_now(void);
/* Milliseconds on a clock that never steps. */
int64_t sv_time_monotonic_ms(void);
struct timespec sv_time_split(int64_t nanoseconds);
int sv_time_compare(struct timespec a, struct timespec b);

typedef struct {
    char text[40];
} sv_time_text;

/* RFC 3339 in UTC, to the microsecond. */
sv_time_text sv_time_format(int64_t nanoseconds);
/* Reads such a text back, to the second. Anything else is 0. */
time_t sv_time_parse(const char *text);
