#include "lib/clock.h"

#include <stdio.h>

int64_t sv_time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t sv_time_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct timespec sv_time_split(int64_t nanoseconds)
{
    int64_t rest = nanoseconds % 1000000000;
    return (struct timespec){nanoseconds / 1000000000 - (rest < 0),
                             rest < 0 ? rest + 1000000000 : rest};
}

int sv_time_compare(struct timespec a, struct timespec b)
{
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

sv_time_text sv_time_format(int64_t nanoseconds)
{
    sv_time_text out;
    struct timespec time = sv_time_split(nanoseconds);
    struct tm parts;
    gmtime_r(&time.tv_sec, &parts);
    size_t size = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out.text + size, sizeof out.text - size, ".%06ldZ", time.tv_nsec / 1000);
    return out;
}

time_t sv_time_parse(const char *text)
{
    struct tm utc = {0};
    return strptime(text, "%Y-%m-%dT%H:%M:%S", &utc) ? timegm(&utc) : 0;
}
