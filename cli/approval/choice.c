#include "cli/approval/choice.h"

#include <string.h>

#include "cli/approval/pager.h"
#include "cli/approval/patch.h"
#include "cli/approval/prompt.h"
#include "cli/changes.h"
#include "lib/path.h"

typedef struct {
    FILE *out;
    const sv_verdict *verdict;
    const sv_candidate_entry *entries;
    size_t count;
    sv_pick *picks;
    size_t at;
} chooser;

static const sv_prompt_key keys[] = {
    {"y, n", "take this file; skip it, so that it stays in the sandbox"},
    {"a, s", "take, or skip, this file and all that are undecided"},
    {"+PATTERN", "take every file that matches, as in .gitignore: +docs/"},
    {"-PATTERN", "skip every file that matches: -*.lock"},
    {"b", "go back one file"},
    {"d", "show this file's diff again"},
    {"l", "list the files and your choices"},
    {"q", "leave, and promote nothing"},
    {0},
};

static bool is_dir(const sv_candidate_entry *entry)
{
    return S_ISDIR(entry->after.mode ?: entry->before.mode);
}

static bool is_open(const chooser *self, size_t i)
{
    return !self->entries[i].implied && self->picks[i] == SV_PICK_OPEN;
}

static void pick_open(const chooser *self, sv_pick pick)
{
    for (size_t i = 0; i < self->count; i++)
        if (is_open(self, i))
            self->picks[i] = pick;
}

static void pick_matching(const chooser *self, const char *pattern, sv_pick pick)
{
    size_t matched = 0;
    for (size_t i = 0; i < self->count; i++) {
        const sv_candidate_entry *entry = &self->entries[i];
        if (!entry->implied && sv_pattern_match(pattern, entry->path, is_dir(entry))) {
            self->picks[i] = pick;
            matched++;
        }
    }
    sv_print_line(stderr, matched ? SV_PLAIN : SV_WARN, "%s %zu file%s.",
                  pick == SV_PICK_TAKEN ? "Took" : "Skipped", matched, sv_plural(matched));
}

static void go_back(const chooser *self)
{
    for (size_t i = self->at; i-- > 0;) {
        if (!self->entries[i].implied) {
            self->picks[i] = SV_PICK_OPEN;
            return;
        }
    }
    sv_print_line(stderr, SV_WARN, "This is the first file.");
}

static int print_list(FILE *out, void *context, SV_UNUSED sv_error *err)
{
    static const char *const marks[] = {"", "take", "skip"};
    const chooser *self = context;
    for (size_t i = 0; i < self->count; i++) {
        if (self->entries[i].implied)
            continue;
        sv_print(out, SV_BOLD, "%4s", i == self->at ? ">" : marks[self->picks[i]]);
        sv_entry_print(out, &self->entries[i], SV_PLAIN);
    }
    return 0;
}

static int obey(chooser *self, const sv_buf *answer, sv_error *err)
{
    const char *text = sv_buf_text(answer);
    if (sv_prompt_is(answer, "quit"))
        return sv_prompt_decline(err);
    if (sv_prompt_is(answer, "diff"))
        return sv_annotated_show(self->out, self->verdict, &self->entries[self->at], err);
    if (sv_prompt_is(answer, "list"))
        return self->verdict->candidate.listed > sv_pager_room(self->out)
                   ? sv_pager_show(self->out, print_list, self, err)
                   : print_list(self->out, self, err);
    if (sv_prompt_is(answer, "yes") || sv_prompt_is(answer, "no"))
        self->picks[self->at] = sv_prompt_is(answer, "yes") ? SV_PICK_TAKEN : SV_PICK_SKIPPED;
    else if (sv_prompt_is(answer, "all") || sv_prompt_is(answer, "skip"))
        pick_open(self, sv_prompt_is(answer, "all") ? SV_PICK_TAKEN : SV_PICK_SKIPPED);
    else if ((*text == '+' || *text == '-') && text[1])
        pick_matching(self, text + 1 + strspn(text + 1, " "),
                      *text == '+' ? SV_PICK_TAKEN : SV_PICK_SKIPPED);
    else if (sv_prompt_is(answer, "back"))
        go_back(self);
    else
        sv_prompt_explain(keys);
    return 0;
}

int sv_choice_ask(FILE *out, const sv_verdict *verdict, sv_pick *picks, sv_error *err)
{
    const sv_candidate *candidate = &verdict->candidate;
    chooser self = {out, verdict, candidate->entries, candidate->count, .picks = picks};
    SV_AUTO(sv_buf) answer = {0};
    for (size_t shown = SIZE_MAX;; shown = self.at) {
        size_t number = 1;
        for (self.at = 0; self.at < self.count && !is_open(&self, self.at); self.at++)
            number += !self.entries[self.at].implied;
        if (self.at == self.count)
            return 0;
        const sv_candidate_entry *entry = &self.entries[self.at];
        if ((self.at != shown && sv_annotated_show(out, verdict, entry, err) < 0) ||
            sv_prompt_ask(&answer, err, "(%zu/%zu) Take %s? [y,n,a,s,+,-,b,d,l,q,?]", number,
                          candidate->listed, entry->path) < 0 ||
            obey(&self, &answer, err) < 0)
            return -1;
    }
}

/* A deleted directory goes when all that was in it is taken. */
static bool is_emptied(const sv_candidate *whole, const sv_pick *picks, size_t dir)
{
    const sv_candidate_entry *entries = whole->entries;
    if (!entries[dir].implied || !is_dir(&entries[dir]) || entries[dir].after.mode)
        return false;
    for (size_t i = 0; i < whole->count; i++)
        if (picks[i] == SV_PICK_SKIPPED &&
            (sv_path_beneath(entries[i].path, entries[dir].path) ||
             (entries[i].from && sv_path_beneath(entries[i].from, entries[dir].path))))
            return false;
    return true;
}

int sv_choice_review(const sv_gate *gate, const sv_verdict *whole, const sv_pick *picks,
                     sv_verdict *part, sv_error *err)
{
    const sv_candidate *shown = &whole->candidate;
    SV_AUTO(sv_strings) paths = {0};
    for (size_t i = 0; i < shown->count; i++)
        if (picks[i] == SV_PICK_TAKEN || is_emptied(shown, picks, i))
            sv_strings_add(&paths, shown->entries[i].path);
    const sv_request request = {.intent = whole->intent, .paths = &paths, .seq = shown->seq};
    if (sv_gate_review(gate, &request, part, err) < 0)
        return -1;
    if (part->scored && sv_candidate_is_part_of(&part->candidate, shown))
        return 0;
    sv_error_set(err, SV_EXIT_CONFLICT, "the real tree changed in the files that you chose");
    return sv_error_remedy(err, "promote again to review the change against it as it is now");
}
