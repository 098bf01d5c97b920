#include "jail/layout.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/path.h"

sv_layout_place *sv_layout_add(sv_layout *layout, sv_layout_kind kind, const char *path,
                               const char *source)
{
    sv_layout_place *place = SV_APPEND(layout->places, layout->count);
    *place = (sv_layout_place){.kind = kind, .path = sv_strdup(path), .source = sv_strdup(source)};
    return place;
}

void sv_layout_show(sv_layout *layout, const char *name)
{
    SV_AUTO_FREE char *path = *name == '/' ? realpath(name, NULL) : NULL;
    if (!path)
        return;
    sv_layout_add(layout, SV_PLACE_READ, path, path);
    if (strcmp(path, name) != 0 && sv_path_valid(name + 1))
        sv_layout_add(layout, SV_PLACE_LINK, name, path);
}

sv_layout sv_layout_copy(const sv_layout *layout)
{
    sv_layout copy = {0};
    for (size_t i = 0; i < layout->count; i++) {
        const sv_layout_place *place = &layout->places[i];
        sv_layout_add(&copy, place->kind, place->path, place->source)->view = place->view;
    }
    return copy;
}

static void place_free(sv_layout_place *place)
{
    free(place->path);
    free(place->source);
    sv_strings_free(&place->hidden);
}

static int compare_places(const void *left, const void *right)
{
    const sv_layout_place *a = left;
    const sv_layout_place *b = right;
    int order = sv_path_compare(a->path, b->path);
    return order ? order : (int)b->kind - (int)a->kind;
}

void sv_layout_sort(sv_layout *layout)
{
    if (layout->count)
        qsort(layout->places, layout->count, sizeof *layout->places, compare_places);
}

/* The innermost of the places kept so far that holds path. */
static sv_layout_place *find_holder(const sv_layout *kept, const char *path)
{
    for (size_t i = kept->count; i-- > 0;)
        if (sv_path_beneath(path, kept->places[i].path))
            return &kept->places[i];
    return NULL;
}

static bool is_beneath_any(const char *path, const sv_strings *directories)
{
    for (size_t i = 0; i < directories->count; i++)
        if (sv_path_beneath(path, directories->items[i]))
            return true;
    return false;
}

static bool takes_effect(const sv_layout_place *place, const sv_layout_place *holder,
                         const sv_strings *hidden)
{
    if (strcmp(place->path, holder ? holder->path : "/") == 0)
        return false;
    switch (place->kind) {
    case SV_PLACE_LINK:
    case SV_PLACE_READ:
        return holder && holder->kind == SV_PLACE_SCRATCH && !is_beneath_any(place->path, hidden);
    case SV_PLACE_HIDDEN:
        return !holder || holder->kind == SV_PLACE_READ || holder->kind == SV_PLACE_SHOWN ||
               holder->kind == SV_PLACE_WRITE;
    case SV_PLACE_SCRATCH:
        return !holder || holder->kind != SV_PLACE_VIEW;
    default:
        return true;
    }
}

/* A mount inside a view is no cover: the kernel drops it when its directory is invalidated, and a
 * renamed parent shows what lay under it in the next run. So the view itself leaves that out. */
static bool is_left_out_of_view(const sv_layout_place *place)
{
    struct stat st;
    if (place->kind == SV_PLACE_WRITE || place->kind == SV_PLACE_SHOWN)
        return stat(place->source, &st) == 0 && S_ISDIR(st.st_mode);
    return place->kind == SV_PLACE_HIDDEN || place->kind == SV_PLACE_VIEW;
}

static void leave_out(sv_layout_place *view, const char *path)
{
    const char *relative = sv_path_beneath(path, view->path);
    if (*relative && !is_beneath_any(relative, &view->hidden))
        sv_strings_add(&view->hidden, relative);
}

void sv_layout_settle(sv_layout *layout)
{
    sv_layout kept = {0};
    SV_AUTO(sv_strings) hidden = {0};
    sv_layout_sort(layout);
    for (size_t i = 0; i < layout->count; i++) {
        sv_layout_place *place = &layout->places[i];
        sv_layout_place *holder = find_holder(&kept, place->path);
        if (holder && holder->kind == SV_PLACE_VIEW && is_left_out_of_view(place))
            leave_out(holder, place->path);
        if (place->kind == SV_PLACE_HIDDEN)
            sv_strings_add(&hidden, place->path);
        if (takes_effect(place, holder, &hidden))
            *SV_APPEND(kept.places, kept.count) = *place;
        else
            place_free(place);
    }
    free(layout->places);
    *layout = kept;
}

bool sv_layout_is_private(const sv_layout *layout, const char *path)
{
    const sv_layout_place *holder = find_holder(layout, path);
    return holder && holder->kind == SV_PLACE_SCRATCH;
}

void sv_layout_free(sv_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        place_free(&layout->places[i]);
    free(layout->places);
    *layout = (sv_layout){0};
}
