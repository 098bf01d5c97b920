/* Credentials in a form that nothing else has. A finding never quotes one. */
#include <string.h>

#include "scorer/rules/study.h"
#include "scorer/source/regex.h"

#define MIN_VARIETY 10

/* Group 1 is the secret part. */
static const struct {
    const char *what;
    const char *pattern;
} forms[] = {
    {"a private key", "-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\\s\"',+]|\\\\[rn]|"
                      "[\\w-]+: .*)*+([A-Za-z0-9+/]{40,}(?:\\s+[A-Za-z0-9+/]{20,}){0,8})"},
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
    return variety < (strlen(secret) > 16 ? MIN_VARIETY : MIN_VARIETY - 3) ||
           strcasestr(secret, "example") || strcasestr(secret, "xxxxxx");
}

static bool was_there(const sv_study *study, const char *secret)
{
    for (size_t i = 0; i < study->count; i++) {
        const sv_score_side *before = &study->specimens[i].file->before;
        if (before->data && memmem(before->data, before->size, secret, strlen(secret)))
            return true;
    }
    return false;
}

static void search(const sv_study *study, const sv_specimen *specimen, sv_regex *regex,
                   const char *what)
{
    const sv_score_side *side = &specimen->file->after;
    size_t at = 0;
    while (side->data && sv_regex_search(regex, side->data + at, side->size - at) == SV_REGEX_YES) {
        size_t start;
        size_t offset;
        size_t size;
        sv_regex_group(regex, 0, &start, &size);
        sv_regex_group(regex, 1, &offset, &size);
        SV_AUTO_FREE char *secret = sv_memdup(side->data + at + offset, size);
        if (!is_placeholder(secret) && !was_there(study, secret)) {
            int line = 1;
            for (size_t i = 0; i < at + start; i++)
                line += side->data[i] == '\n';
            sv_report_add(study->report, &sv_rules[SV_RULES_SECRET], specimen->path, line,
                          "this adds %s", what);
            return;
        }
        at += offset + size;
    }
}

void sv_study_check_secrets(const sv_study *study)
{
    for (size_t i = 0; i < SV_COUNT(forms); i++) {
        SV_AUTO(sv_regex) regex = {0};
        sv_regex_compile_builtin(forms[i].pattern, &regex);
        for (size_t j = 0; j < study->count; j++)
            search(study, &study->specimens[j], &regex, forms[i].what);
    }
}
