#include "jail/agents/login.h"

#include <string.h>
#include <time.h>

#include "jail/agents/document.h"
#include "lib/path.h"

#define MAX_TEXT_SIZE 65536
#define MAX_MEMBERS 256
#define PLAIN_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* One login's place in any of the documents. */
typedef struct {
    const sv_login_shape *shape;
    const char *holder; /* a path of keys */
    const char *member; /* of that; or NULL. It may hold a slash */
    const sv_strings *fields;
} slot;

static cJSON *find(const cJSON *json, const char *path)
{
    char key[NAME_MAX + 2];
    while (json && *path) {
        path = sv_path_take_name(path, key);
        json = cJSON_IsObject(json) ? cJSON_GetObjectItemCaseSensitive(json, key) : NULL;
    }
    return (cJSON *)json;
}

static cJSON *find_login(const cJSON *document, const slot *at)
{
    cJSON *holder = find(document, at->holder);
    return at->member ? cJSON_GetObjectItemCaseSensitive(holder, at->member) : holder;
}

static cJSON *set(cJSON *object, const char *key, cJSON *value)
{
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
    return value;
}

static cJSON *make_member(cJSON *object, const char *key)
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsObject(member) ? member : set(object, key, cJSON_CreateObject());
}

static cJSON *make(cJSON *object, const char *path)
{
    char key[NAME_MAX + 2];
    while (*path) {
        path = sv_path_take_name(path, key);
        object = make_member(object, key);
    }
    return object;
}

static bool is_text(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value);
    for (const char *at = text; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == SV_DOCUMENT_ESCAPE || at - text >= MAX_TEXT_SIZE)
            return false;
    return text && *text;
}

static bool is_token(const cJSON *value)
{
    return is_text(value) && !strchr(value->valuestring, ' ');
}

/* Whether a field says anything. One that does not leaves the other side's alone. */
static bool is_filled(const cJSON *value)
{
    if (!cJSON_IsArray(value))
        return is_text(value) ||
               (cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble < 1e15);
    for (const cJSON *item = value->child; item; item = item->next)
        if (!is_text(item))
            return false;
    return value->child != NULL;
}

static bool has_type(const cJSON *login, const slot *at)
{
    return !at->shape->type || strcmp(sv_json_get_text(login, "type") ?: "", at->shape->type) == 0;
}

static bool is_login(const cJSON *login, const slot *at)
{
    return is_token(find(login, at->shape->secret)) && has_type(login, at);
}

static bool adds_to(const cJSON *from, const cJSON *to, const slot *at)
{
    for (size_t i = 0; i < at->fields->count; i++) {
        const cJSON *value = find(from, at->fields->items[i]);
        if (is_filled(value) && !cJSON_Compare(value, find(to, at->fields->items[i]), true))
            return true;
    }
    return false;
}

/* A field of another type than the real one would make the agent reject the whole file. */
static bool fits(const cJSON *from, const cJSON *to, const slot *at)
{
    for (size_t i = 0; i < at->fields->count; i++) {
        const cJSON *fresh = find(from, at->fields->items[i]);
        const cJSON *old = find(to, at->fields->items[i]);
        if (fresh && !cJSON_IsNull(fresh) && is_filled(old) && fresh->type != old->type)
            return false;
    }
    return !to || has_type(to, at);
}

static void put(const cJSON *from, cJSON *document, const slot *at)
{
    cJSON *holder = make(document, at->holder);
    cJSON *to = at->member ? make_member(holder, at->member) : holder;
    for (size_t i = 0; i < at->fields->count; i++) {
        const char *field = at->fields->items[i];
        SV_AUTO_FREE char *parent = sv_path_parent(field);
        const cJSON *value = find(from, field);
        /* A number is spelt afresh, as cJSON reads some that other parsers reject. */
        if (is_filled(value))
            set(make(to, parent), sv_path_name(field),
                cJSON_IsNumber(value) ? cJSON_CreateNumber(value->valuedouble)
                                      : cJSON_Duplicate(value, true));
    }
}

static void delete_path(cJSON *json, const char *path)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    cJSON_DeleteItemFromObjectCaseSensitive(find(json, parent), sv_path_name(path));
}

static void take_out(cJSON *document, const slot *at)
{
    if (at->member)
        cJSON_DeleteItemFromObjectCaseSensitive(find(document, at->holder), at->member);
    else if (*at->holder)
        delete_path(document, at->holder);
    else
        for (size_t i = 0; i < at->fields->count; i++)
            delete_path(document, at->fields->items[i]);
}

/* A number as it is, or RFC 3339 as seconds; 0 if there is none. */
static double read_stamp(const cJSON *login, const slot *at)
{
    const cJSON *stamp = at->shape->stamp ? find(login, at->shape->stamp) : NULL;
    if (!stamp || !is_filled(stamp))
        return 0;
    if (!cJSON_IsString(stamp))
        return stamp->valuedouble;
    struct tm time = {0};
    struct tm zone = {0};
    char *rest = strptime(stamp->valuestring, "%Y-%m-%dT%H:%M:%S", &time);
    double fraction = rest && *rest == '.' ? strtod(rest, &rest) : 0;
    if (!rest || !strptime(rest, "%z", &zone))
        return 0;
    return (double)(timegm(&time) - zone.tm_gmtoff) + fraction;
}

/* A name that is a URL would send the agent there. */
static bool may_add(const cJSON *real, const slot *at)
{
    if (at->member && at->member[strspn(at->member, PLAIN_NAME)])
        return false;
    return at->shape->kind == SV_LOGIN_ROTATES ||
           (at->shape->kind == SV_LOGIN_FIXED && (!real || !real->child));
}

static bool may_replace(const cJSON *copy, const cJSON *real, bool real_moved, const slot *at)
{
    double ours = read_stamp(copy, at);
    double theirs = read_stamp(real, at);
    if (at->shape->kind == SV_LOGIN_FIXED)
        return false;
    return ours > theirs || (ours == theirs && !real_moved);
}

typedef struct {
    const cJSON *from;
    const cJSON *seen;
    const cJSON *real; /* where `from` and `to` are both the copy */
    cJSON *to;
    sv_login_outcome outcome;
} transfer;

static void carry_out(transfer *work, const slot *at)
{
    const cJSON *copy = find_login(work->from, at);
    const cJSON *seen = find_login(work->seen, at);
    const cJSON *real = find_login(work->to, at);
    if (!adds_to(copy, real, at) || (work->seen && !adds_to(copy, seen, at)))
        return;
    bool real_moved = !work->seen || adds_to(real, seen, at) || adds_to(seen, real, at);
    bool allowed = is_login(real, at) ? may_replace(copy, real, real_moved, at)
                                      : !real_moved && may_add(real, at);
    if (allowed && fits(copy, real, at)) {
        put(copy, work->to, at);
        work->outcome.carried = true;
    } else {
        work->outcome.declined = true;
        work->outcome.outdated |= is_login(real, at);
    }
}

static void carry_in(transfer *work, const slot *at)
{
    const cJSON *real = find_login(work->from, at);
    if (adds_to(real, find_login(work->to, at), at)) {
        put(real, work->to, at);
        work->outcome.carried = true;
    }
}

static bool holds_same(const cJSON *document, const cJSON *login, const slot *at)
{
    const char *secret = at->shape->secret;
    return cJSON_Compare(find(login, secret), find(find_login(document, at), secret), true);
}

static void withdraw(transfer *work, const slot *at)
{
    const cJSON *real = find_login(work->real, at);
    if (!is_login(real, at) &&
        (may_add(real, at) || holds_same(work->seen, find_login(work->to, at), at))) {
        take_out(work->to, at);
        work->outcome.carried = true;
    }
}

static void conceal(transfer *work, const slot *at)
{
    if (at->shape->kind == SV_LOGIN_FIXED && holds_same(work->real, find_login(work->to, at), at)) {
        take_out(work->to, at);
        work->outcome.carried = true;
    }
}

static void list_fields(const sv_login_shape *shape, sv_strings *fields)
{
    SV_AUTO_FREE char *all =
        sv_format("%s %s %s", shape->secret, shape->stamp ?: "", shape->others);
    for (char *rest = all; rest;) {
        const char *field = strsep(&rest, " ");
        if (*field)
            sv_strings_add(fields, field);
    }
}

static void visit_logins(const sv_login_shape *shape, transfer *work,
                         void (*visit)(transfer *work, const slot *at))
{
    SV_AUTO(sv_strings) fields = {0};
    list_fields(shape, &fields);
    bool each = strcmp(sv_path_name(shape->object), "*") == 0;
    SV_AUTO_FREE char *holder = each ? sv_path_parent(shape->object) : sv_strdup(shape->object);
    slot at = {.shape = shape, .holder = holder, .fields = &fields};
    const cJSON *found = find(work->from, holder);
    const cJSON *member = each && cJSON_IsObject(found) ? found->child : NULL;
    if (!each && is_login(found, &at))
        visit(work, &at);
    for (size_t count = 0; member && count < MAX_MEMBERS; count++) {
        at.member = member->string;
        member = member->next; /* the visit may take it out */
        if (is_login(find_login(work->from, &at), &at))
            visit(work, &at);
    }
}

sv_login_outcome sv_login_carry_out(const sv_login_shape *shapes, const cJSON *copy,
                                    const cJSON *seen, cJSON *real)
{
    transfer work = {.from = copy, .seen = seen, .to = real};
    for (; shapes->object; shapes++)
        visit_logins(shapes, &work, carry_out);
    return work.outcome;
}

bool sv_login_carry_in(const sv_login_shape *shapes, const cJSON *real, cJSON *copy)
{
    transfer work = {.from = real, .to = copy};
    for (; shapes->object; shapes++)
        visit_logins(shapes, &work, carry_in);
    return work.outcome.carried;
}

bool sv_login_withdraw(const sv_login_shape *shapes, const cJSON *real, const cJSON *seen,
                       cJSON *copy)
{
    transfer work = {.from = copy, .seen = seen, .real = real, .to = copy};
    for (; shapes->object; shapes++)
        visit_logins(shapes, &work, withdraw);
    return work.outcome.carried;
}

bool sv_login_conceal(const sv_login_shape *shapes, const cJSON *real, cJSON *copy)
{
    transfer work = {.from = copy, .real = real, .to = copy};
    for (; shapes->object; shapes++)
        visit_logins(shapes, &work, conceal);
    return work.outcome.carried;
}
