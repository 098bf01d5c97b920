#include "scorer/evidence/repeat.h"

#include "scorer/evidence/steady.h"

sv_claim *sv_claims_add(sv_claims *claims, const sv_suite *suite, int kind,
                        const sv_variant *variant, sv_outcome *first)
{
    sv_claim *claim = SV_APPEND(claims->items, claims->count);
    *claim = (sv_claim){suite, kind, *variant, *variant->overrides, .first = *first};
    *first = (sv_outcome){0};
    claim->variant.overrides = NULL;
    sv_score_side *contents = &claim->override.contents;
    if (contents->data)
        contents->data = sv_memdup(contents->data, contents->size);
    return claim;
}

void sv_claims_free(sv_claims *claims)
{
    for (size_t i = 0; i < claims->count; i++) {
        free((char *)claims->items[i].override.contents.data);
        sv_outcome_free(&claims->items[i].first);
        sv_strings_free(&claims->items[i].witnesses);
    }
    free(claims->items);
    *claims = (sv_claims){0};
}

static bool is_own(const sv_group *group, const sv_claim *claim, const char *test)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->members[i] != claim && !sv_steady_passes(&group->members[i]->first, test))
            return false;
    return true;
}

static bool has_own(const sv_group *group, const sv_claim *claim)
{
    for (size_t i = 0; i < claim->witnesses.count; i++)
        if (is_own(group, claim, claim->witnesses.items[i]))
            return true;
    return false;
}

static bool last_fits(const sv_group *group)
{
    const sv_claim *last = group->members[group->count - 1];
    for (size_t i = 0; i < group->count; i++) {
        const sv_claim *member = group->members[i];
        if (member->suite != last->suite || member->kind != last->kind ||
            (member != last && member->override.file == last->override.file) ||
            !has_own(group, member))
            return false;
    }
    return true;
}

static void keep_own(const sv_group *group, sv_claim *claim)
{
    sv_strings own = {0};
    for (size_t i = 0; i < claim->witnesses.count; i++)
        if (is_own(group, claim, claim->witnesses.items[i]))
            sv_strings_add(&own, claim->witnesses.items[i]);
    sv_strings_free(&claim->witnesses);
    claim->witnesses = own;
}

sv_group sv_claims_group(sv_claims *claims, size_t from)
{
    sv_group group = {.members = {&claims->items[from]}, .count = 1};
    for (size_t i = from + 1; i < claims->count && group.count < SV_GROUP_MAX; i++) {
        group.members[group.count++] = &claims->items[i];
        if (claims->items[i].settled || !last_fits(&group))
            group.count--;
    }
    for (size_t i = 0; i < group.count; i++) {
        keep_own(&group, group.members[i]);
        group.overrides[i] = group.members[i]->override;
    }
    return group;
}
