/* Throwaway views of the real tree, and jailed jobs in them: what the scorer's trees are made of.
 */
#pragma once

#include "jail/job.h"
#include "journal/edit.h"
#include "lib/config.h"
#include "lib/sandbox.h"

typedef struct sv_throwaway_stock sv_throwaway_stock;

/* What all the views of one scoring share. Free it after them, and before its scratch. */
typedef struct {
    const sv_project *project;
    const sv_config *config;   /* jobs obey its denyRead */
    const char *scratch;       /* a private directory in the state, for the views' journals */
    sv_throwaway_stock *stock; /* starts as NULL */
} sv_throwaway_site;

void sv_throwaway_site_free(sv_throwaway_site *site);

typedef struct sv_throwaway sv_throwaway;

/* A view that equals the real tree, with a throwaway view of the real home. */
int sv_throwaway_open(sv_throwaway_site *site, sv_throwaway **view, sv_error *err);
int sv_throwaway_edit(sv_throwaway *view, const sv_edit *edits, size_t count, sv_error *err);
/* Runs a job in the view's root. With a NULL view it starts in an empty /tmp, with the project
 * covered and the real home read-only. */
int sv_throwaway_run(const sv_throwaway_site *site, sv_throwaway *view, const sv_job *job,
                     sv_job_result *result, sv_error *err);
void sv_throwaway_close(sv_throwaway *view);
