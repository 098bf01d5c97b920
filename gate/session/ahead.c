#include "gate/session/ahead.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/path.h"

static bool is_usual(const sv_job *job)
{
    return job->recurs && job->exchange && job->merge_output && !job->input && !job->network;
}

void sv_ahead_build(sv_ahead *self, const char *ground, const sv_jail_spec *spec, const sv_job *job,
                    const char *scratch)
{
    sv_ahead_drop(self);
    SV_AUTO_FREE char *exchange = sv_path_join(scratch, "exchange-XXXXXX");
    if (!ground || !is_usual(job) || !mkdtemp(exchange))
        return;
    *self = (sv_ahead){.ground = sv_strdup(ground), .exchange = SV_STEAL(exchange)};
    SV_AUTO(sv_layout) layout = sv_layout_copy(spec->layout);
    for (size_t i = 0; i < layout.count; i++) {
        sv_layout_place *place = &layout.places[i];
        if (place->kind == SV_PLACE_WRITE && strcmp(place->path, SV_JOB_EXCHANGE) == 0) {
            free(place->source);
            place->source = sv_strdup(self->exchange);
        }
    }
    sv_error ignored;
    sv_jail_spec own = *spec;
    own.layout = &layout;
    if (sv_cell_open(&own, job, &self->cell, &ignored) < 0)
        sv_ahead_drop(self);
}

/* A mount follows its directory through a rename, which replaces only an empty directory. */
sv_cell *sv_ahead_take(sv_ahead *self, const char *ground, const sv_job *job)
{
    sv_error ignored;
    bool suits = self->cell && ground && strcmp(ground, self->ground) == 0 && is_usual(job) &&
                 sv_cell_await(self->cell, &ignored) == 0 &&
                 rename(self->exchange, job->exchange) == 0;
    sv_cell *cell = suits ? SV_STEAL(self->cell) : NULL;
    sv_ahead_drop(self);
    return cell;
}

void sv_ahead_drop(sv_ahead *self)
{
    sv_cell_free(&self->cell);
    if (self->exchange)
        rmdir(self->exchange);
    free(self->exchange);
    free(self->ground);
    *self = (sv_ahead){0};
}
