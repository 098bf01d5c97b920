/* A throwaway view is a pair of standing journals, over the project and over the home. One that no
 * job has written to outlives its view, and serves the next. Every job gets a jail of its own. */
#include "gate/session/workspace.h"

#include <malloc.h>

#include "gate/session/ahead.h"
#include "gate/session/standing.h"
#include "gate/session/views.h"
#include "lib/clock.h"
#include "lib/text.h"

/* Working out what to hide costs as much as a short job, and sockets and secrets seldom appear. */
#define PLAN_LIFE_MS 1000

enum {
    PROJECT,
    HOME,
    PARTS,
};

struct sv_throwaway {
    sv_throwaway_site *site;
    sv_standing *parts[PARTS];
};

struct sv_throwaway_stock {
    sv_yard yard;
    sv_ahead ahead;
    bool quick; /* the last job was, so the plan may well outlast the next */
    sv_standing *spare[PARTS];
    sv_views plan; /* its layout is not settled, and it starts no server */
    int64_t plan_ends;
};

int sv_throwaway_open(sv_throwaway_site *site, sv_throwaway **view, sv_error *err)
{
    if (!site->stock)
        site->stock = sv_alloc(sizeof *site->stock);
    sv_throwaway *self = sv_alloc(sizeof *self);
    *self = (sv_throwaway){.site = site};
    for (size_t i = 0; i < PARTS; i++) {
        self->parts[i] = SV_STEAL(site->stock->spare[i]) ?: sv_standing_open(site->scratch, err);
        if (!self->parts[i]) {
            sv_throwaway_close(self);
            return -1;
        }
    }
    *view = self;
    return 0;
}

int sv_throwaway_edit(sv_throwaway *view, const sv_edit *edits, size_t count, sv_error *err)
{
    return sv_standing_edit(view->parts[PROJECT], view->site->project->fd, edits, count, err);
}

/* Each child would copy the page tables of all that was freed, and then every such page, when its
 * first allocation tidies the free lists. */
static void tidy_heap(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static int renew_plan(const sv_throwaway_site *site, sv_error *err)
{
    sv_views *plan = &site->stock->plan;
    if (sv_time_monotonic_ms() < site->stock->plan_ends)
        return 0;
    sv_views_free(plan);
    if (sv_views_open(plan, site->project, err) < 0)
        return -1;
    sv_views_add_project(plan, SV_SERVE_THROWAWAY, -1, NULL, NULL)->deny_read =
        &site->config->deny_read;
    if (plan->repository)
        sv_layout_show(&plan->policy.layout, plan->repository);
    if (sv_views_add_outside(plan, plan->policy.home, SV_SERVE_THROWAWAY, -1, NULL, err) < 0)
        return -1;
    tidy_heap();
    site->stock->plan_ends = sv_time_monotonic_ms() + PLAN_LIFE_MS;
    return 0;
}

static void settle(sv_layout *layout, const sv_job *job)
{
    if (job->exchange)
        sv_layout_add(layout, SV_PLACE_WRITE, SV_JOB_EXCHANGE, job->exchange);
    sv_layout_settle(layout);
}

static int begin_parts(sv_throwaway *view, sv_layout *layout, sv_error *err)
{
    sv_throwaway_stock *stock = view->site->stock;
    for (size_t i = 0; i < layout->count; i++) {
        sv_layout_place *place = &layout->places[i];
        const sv_jailed_view *planned = place->view;
        if (!planned)
            continue;
        sv_standing *part = view->parts[planned - stock->plan.items];
        sv_server_options options = planned->options;
        options.hidden = &place->hidden;
        if (sv_standing_begin(part, &stock->yard, &options, err) < 0)
            return -1;
        free(place->source);
        place->source = sv_strdup(part->mountpoint);
    }
    return 0;
}

static int end_parts(sv_throwaway *view, sv_error *err)
{
    const sv_views *plan = &view->site->stock->plan;
    int result = 0;
    for (size_t i = 0; i < PARTS; i++)
        if (view->parts[i]->server.pid && sv_standing_end(view->parts[i], err) < 0)
            result = sv_error_context(err, "the view of %s failed",
                                      i == HOME ? plan->policy.home_name : plan->project->path);
    return result;
}

/* Names all that a jail is built from, if none of it is about to be made anew; else NULL. */
static char *describe_ground(const sv_throwaway *view)
{
    const sv_throwaway_stock *stock = view->site->stock;
    SV_AUTO(sv_buf) text = {0};
    sv_buf_printf(&text, "%lld", (long long)stock->plan_ends);
    for (size_t i = 0; i < SV_MIN(stock->plan.count, (size_t)PARTS); i++) {
        if (!view->parts[i]->server.pid)
            return NULL;
        sv_buf_printf(&text, " %s", view->parts[i]->path);
    }
    return sv_buf_steal(&text);
}

static int run_jailed(const sv_throwaway *view, const sv_layout *layout, const char *ground,
                      const sv_job *job, sv_job_result *result, sv_error *err)
{
    const sv_throwaway_site *site = view->site;
    sv_throwaway_stock *stock = site->stock;
    sv_jail_spec spec = {.layout = layout, .directory = site->project->path, .yard = &stock->yard};
    SV_AUTO_CELL sv_cell *cell = sv_ahead_take(&stock->ahead, ground, job);
    if ((!cell && sv_cell_open(&spec, job, &cell, err) < 0) ||
        sv_cell_start(cell, &spec, stock->plan.policy.home_name, job, err) < 0)
        return -1;
    if (stock->quick)
        sv_ahead_build(&stock->ahead, ground, &spec, job, site->scratch);
    int ran = sv_cell_finish(cell, result, err);
    stock->quick = result->wall_ms < PLAN_LIFE_MS / 4;
    return ran;
}

static int run_in_view(sv_throwaway *view, sv_job job, sv_job_result *result, sv_error *err)
{
    const sv_throwaway_site *site = view->site;
    if (renew_plan(site, err) < 0)
        return -1;
    SV_AUTO_FREE char *ground = describe_ground(view);
    SV_AUTO(sv_layout) layout = sv_layout_copy(&site->stock->plan.policy.layout);
    settle(&layout, &job);
    if (begin_parts(view, &layout, err) < 0)
        return -1;
    for (size_t i = 0; i < PARTS; i++)
        job.stores[i] = view->parts[i]->path;
    int ran = run_jailed(view, &layout, ground, &job, result, err);
    sv_error later;
    return end_parts(view, ran < 0 ? &later : err) < 0 ? -1 : ran;
}

static int run_bare(const sv_project *project, const sv_job *job, sv_job_result *result,
                    sv_error *err)
{
    SV_AUTO(sv_views) none = {0};
    tidy_heap();
    if (sv_views_open(&none, project, err) < 0)
        return -1;
    settle(&none.policy.layout, job);
    sv_jail_spec spec = {.layout = &none.policy.layout, .directory = "/tmp"};
    return sv_job_run(&spec, none.policy.home_name, job, result, err);
}

int sv_throwaway_run(const sv_throwaway_site *site, sv_throwaway *view, const sv_job *job,
                     sv_job_result *result, sv_error *err)
{
    *result = (sv_job_result){0};
    if ((view ? run_in_view(view, *job, result, err) : run_bare(site->project, job, result, err)) ==
        0)
        return 0;
    sv_job_result_free(result);
    return -1;
}

void sv_throwaway_close(sv_throwaway *view)
{
    if (!view)
        return;
    for (size_t i = 0; i < PARTS && view->parts[i]; i++) {
        sv_standing **spare = &view->site->stock->spare[i];
        if (!*spare && sv_standing_reset(view->parts[i]))
            *spare = view->parts[i];
        else
            sv_standing_close(view->parts[i]);
    }
    free(view);
}

void sv_throwaway_site_free(sv_throwaway_site *site)
{
    if (!site->stock)
        return;
    sv_ahead_drop(&site->stock->ahead);
    sv_yard_free(&site->stock->yard);
    for (size_t i = 0; i < PARTS; i++)
        sv_standing_close(site->stock->spare[i]);
    sv_views_free(&site->stock->plan);
    free(SV_STEAL(site->stock));
}
