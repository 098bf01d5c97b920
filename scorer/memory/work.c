#include "scorer/memory/work.h"

#include "lib/clock.h"

const char *const sv_work_names[SV_WORK_KINDS] = {"promoted", "rejected", "undone", "commit",
                                                  "decision"};

sv_work *sv_works_append(sv_works *works, sv_work_kind kind)
{
    sv_work *work = SV_APPEND(works->items, works->count);
    *work = (sv_work){kind,        .id = "",      .title = "", .detail = "",
                      .paths = "", .symbols = "", .lines = "", .reverted_by = ""};
    return work;
}

void sv_works_free(sv_works *works)
{
    free(works->items);
    sv_strings_free(&works->owned);
    cJSON_Delete(works->history);
    *works = (sv_works){0};
}

sv_time_text sv_work_date(const sv_work *work)
{
    sv_time_text date = {""};
    struct tm parts;
    if (work->seconds > 0 && gmtime_r(&(time_t){work->seconds}, &parts))
        (void)strftime(date.text, sizeof date.text, "%F", &parts);
    return date;
}
