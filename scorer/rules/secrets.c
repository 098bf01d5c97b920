/* Credentials in a form that nothing else has. A finding never quotes one. */
#include "scorer/rules/secrets.h"

#include <string.h>

#include "scorer/rules/study.h"

#define MIN_VARIETY 10
#define MAX_PLACEHOLDER 120
#define PRIVATE_KEY 0 /* its row */

/* Group 1 is the secret part. */
static const struct {
    const char *what;
    const char *pattern;
} forms[] = {
    {"a private key",
     "-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\\s\"',+]++|\\\\[rn]|"
     "[\\w-]{1,20}: [\\w ,.-]{0,80}+){0,16}+([A-Za-z0-9+/]{40,}(?:\\s+[A-Za-z0-9+/]{20,}){0,8})"},
    {"an AWS access key", "\\b(?:AKIA|ASIA)([A-Z2-7]{16})\\b"},
    {"a GitHub token", "\\bgh[pousr]_([A-Za-z0-9]{36,})"},
    {"a GitHub token", "\\bgithub_pat_(\\w{60,})"},
    {"a GitLab token", "\\bglpat-([\\w-]{20,})"},
    {"a Slack token", "\\bxox[abprs]-(\\d{8,}-[A-Za-z0-9-]{16,})"},
    {"a Slack webhook", "hooks\\.slack\\.com/services/T\\w+/B\\w+/(\\w{20,})"},
    {"a Stripe key", "\\b[sr]k_live_([A-Za-z0-9]{20,})"},
    {"a Google API key", "\\bAIza([\\w-]{35})(?![\\w-])"},
    {"a model provider's API key", "\\bsk-(?:ant-\\w+|proj|svcacct)-([\\w-]{40,})"},
    {"a model provider's API key", "\\bsk-([A-Za-z0-9]{48})\\b"},
    {"a Hugging Face token", "\\bhf_([A-Za-z]{34})\\b"},
    {"an npm token", "\\bnpm_([A-Za-z0-9]{36})\\b"},
    {"a PyPI token", "\\bpypi-(AgE[\\w-]{50,})"},
    {"a Google OAuth secret", "\\bGOCSPX-([\\w-]{28})(?![\\w-])"},
    {"an Azure storage key", "\\bAccountKey=(?!Eby8vdM02x)([A-Za-z0-9+/]{86})=="},
    {"a DigitalOcean token", "\\bdo[opr]_v1_([a-f0-9]{64})\\b"},
    {"a Docker token", "\\bdckr_pat_([\\w-]{27,})"},
    {"an age key", "\\bAGE-SECRET-KEY-1([0-9A-Z]{58})\\b"},
    {"a SendGrid key", "\\bSG\\.([\\w-]{22}\\.[\\w-]{43})"},
};

static bool is_placeholder(const char *secret)
{
    bool seen[256] = {false};
    int variety = 0;
    for (const unsigned char *at = (const unsigned char *)secret; *at; at++) {
        variety += !seen[*at];
        seen[*at] = true;
    }
    static const char *const signs[] = {"example", "xxxxxx", "redacted", "placeholder"};
    /* A key is long enough to hold one by chance and still work. */
    for (size_t i = 0; i < SV_COUNT(signs) && strlen(secret) < MAX_PLACEHOLDER; i++)
        if (strcasestr(secret, signs[i]))
            return true;
    return variety < (strlen(secret) > 16 ? MIN_VARIETY : MIN_VARIETY - 3);
}

typedef struct {
    const char *data;
    size_t size;
    size_t at;    /* where the search goes on */
    size_t start; /* of the latest match */
} finder;

/* Binary files are searched too. */
static finder finder_of(const sv_source *source, const sv_score_side *side)
{
    if (source->text)
        return (finder){.data = source->text, .size = source->size};
    return (finder){.data = side->data, .size = side->size};
}

/* Without white space, so that other line ends make no other key. */
static char *next_secret(finder *f, sv_regex *regex)
{
    if (!f->data || sv_regex_search(regex, f->data + f->at, f->size - f->at) != SV_REGEX_YES)
        return NULL;
    size_t offset;
    size_t size;
    sv_regex_group(regex, 0, &offset, &size);
    f->start = f->at + offset;
    sv_regex_group(regex, 1, &offset, &size);
    sv_buf secret = {0};
    for (const char *at = f->data + f->at + offset; size--; at++, offset++)
        if ((unsigned char)*at > ' ')
            sv_buf_add_char(&secret, *at);
    f->at += offset;
    return sv_buf_steal(&secret);
}

static void list_old(const sv_study *study, sv_regex *regex, sv_map *old)
{
    sv_map_insert(old, ""); /* no secret: it marks the list as made */
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        finder f = finder_of(&s->before, s->origin);
        for (char *secret; (secret = next_secret(&f, regex)); free(secret))
            sv_map_insert(old, secret);
    }
}

/* Tests of TLS and of signing need keys, and only a person can tell that one guards nothing. */
static sv_rules_id rule_for(const sv_specimen *specimen, size_t form)
{
    bool for_show = specimen->role == SV_ROLE_TEST || specimen->role == SV_ROLE_FIXTURE ||
                    sv_role_lies_in(specimen->path, "example examples _examples");
    return form == PRIVATE_KEY && for_show ? SV_RULES_TEST_KEY : SV_RULES_SECRET;
}

static void search(const sv_study *study, const sv_specimen *specimen, size_t form, sv_regex *regex,
                   sv_map *old)
{
    finder f = finder_of(&specimen->after, &specimen->file->after);
    for (;;) {
        SV_AUTO_FREE char *secret = next_secret(&f, regex);
        if (!secret)
            return;
        if (!old->table.count)
            list_old(study, regex, old);
        if (!is_placeholder(secret) && !sv_map_find(old, secret))
            break;
    }
    int line = 1;
    for (size_t i = 0; i < f.start; i++)
        line += f.data[i] == '\n';
    sv_report_add(study->report, &sv_rules[rule_for(specimen, form)], specimen->path, line,
                  "this adds %s", forms[form].what);
}

void sv_study_check_secrets(const sv_study *study)
{
    for (size_t form = 0; form < SV_COUNT(forms); form++) {
        SV_AUTO(sv_regex) regex = {0};
        SV_AUTO(sv_map) old = {0};
        sv_regex_compile_builtin(forms[form].pattern, &regex);
        for (size_t i = 0; i < study->count; i++)
            search(study, &study->specimens[i], form, &regex, &old);
    }
}

/* Too unsure to block a change, but not worth sending anywhere. */
#define ASSIGNED_PASSWORD                                                                          \
    "(?i)(?:password|passwd|secret|api_?key|secret_?key|(?:auth|access)_?token)[\"']?"             \
    "[ \\t]*+(?::[ \\t]*+\\w++[ \\t]*+=|:?[:=])[ \\t]*+[\"'`]([^\"'`\\s{}<$]{8,}+)[\"'`]"
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define MAX_KEY_SIZE 16384
#define MIN_KEY_LINE 20

/* The pattern takes only a key's first lines, and the rest may be quoted in any language's way. */
static void mask_rest_of_key(char *text, size_t size)
{
    size = SV_MIN(size, MAX_KEY_SIZE);
    const char *end = memmem(text, size, "-----END", strlen("-----END"));
    size = end ? (size_t)(end - text) : size;
    for (size_t at = 0, run; at < size; at += run + 1) {
        for (run = 0; at + run < size && text[at + run] && strchr(BASE64, text[at + run]);)
            run++;
        if (run >= MIN_KEY_LINE || (end && run > 1 && size - at < 2 * (size_t)MIN_KEY_LINE))
            memset(text + at, '*', run);
    }
}

static void mask_form(sv_regex *regex, bool is_key, char *text, size_t size)
{
    finder f = {.data = text, .size = size};
    for (char *secret; (secret = next_secret(&f, regex)); free(secret)) {
        if (is_placeholder(secret))
            continue;
        if (is_key)
            mask_rest_of_key(text + f.at, size - f.at);
        for (size_t at = f.at, left = strlen(secret); left;)
            if ((unsigned char)text[--at] > ' ') {
                text[at] = '*';
                left--;
            }
    }
}

void sv_masker_apply(sv_masker *masker, char *text, size_t size)
{
    if (!masker->regexes) {
        masker->regexes = sv_alloc((SV_COUNT(forms) + 1) * sizeof *masker->regexes);
        for (size_t form = 0; form < SV_COUNT(forms); form++)
            sv_regex_compile_builtin(forms[form].pattern, &masker->regexes[form]);
        sv_regex_compile_builtin(ASSIGNED_PASSWORD, &masker->regexes[SV_COUNT(forms)]);
    }
    for (size_t form = 0; form <= SV_COUNT(forms); form++)
        mask_form(&masker->regexes[form], form == PRIVATE_KEY, text, size);
}

void sv_masker_free(sv_masker *masker)
{
    for (size_t form = 0; masker->regexes && form <= SV_COUNT(forms); form++)
        sv_regex_free(&masker->regexes[form]);
    free(SV_STEAL(masker->regexes));
}
