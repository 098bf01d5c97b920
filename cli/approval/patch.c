#include "cli/approval/patch.h"

#include <limits.h>
#include <string.h>

#include "cli/approval/pager.h"
#include "cli/changes.h"
#include "cli/flow.h"
#include "cli/scorecard.h"
#include "lib/path.h"
#include "lib/text.h"

/* Findings with a path, in tree order and then by line. */
typedef struct {
    const sv_finding **items;
    size_t count;
    size_t next; /* the first that is not yet printed or passed */
} queue;

enum {
    AFTER,
    BEFORE,
    SIDES
};

typedef struct {
    FILE *out;
    size_t width; /* the terminal's, which cannot be asked through the pager's pipe */
    const sv_verdict *verdict;
    const sv_candidate_entry *only;
    queue queues[SIDES]; /* by the side of the diff that their lines are on */
    size_t rows;
} sheet;

static void print_headline(FILE *out, size_t width, const sv_verdict *verdict)
{
    const sv_report *report = &verdict->report;
    const sv_finding *deciding = sv_report_deciding(report);
    sv_style style = sv_score_style(report->score);
    sv_flow flow = sv_flow_start(out, style, "%d/100: ", report->score);
    flow.width = width;
    if (deciding) {
        sv_flow_words(&flow, style, "capped by %s:", deciding->rule);
        sv_finding_print_place(&flow, deciding);
    }
    sv_flow_words(&flow, SV_PLAIN, "%s",
                  deciding ? deciding->message : verdict->reason ?: "it reaches the threshold");
    sv_print_newline(out);
}

void sv_headline_print(FILE *out, const sv_verdict *verdict)
{
    print_headline(out, sv_output_width(out), verdict);
}

static int compare_places(const void *left, const void *right)
{
    const sv_finding *a = *(const sv_finding *const *)left;
    const sv_finding *b = *(const sv_finding *const *)right;
    return sv_path_compare(a->path, b->path) ?: a->line - b->line ?: (a > b) - (a < b);
}

static void sheet_free(sheet *self)
{
    for (size_t side = 0; side < SIDES; side++)
        free(self->queues[side].items);
}

static void sort_findings(sheet *self)
{
    const sv_report *report = &self->verdict->report;
    for (size_t i = 0; i < report->finding_count; i++) {
        queue *list = &self->queues[report->findings[i].before ? BEFORE : AFTER];
        if (report->findings[i].path)
            *SV_APPEND(list->items, list->count) = &report->findings[i];
    }
    for (queue *list = self->queues; list < self->queues + SIDES; list++)
        if (list->count)
            qsort(list->items, list->count, sizeof *list->items, compare_places);
}

/* It starts in the gutter, where no line of a file can. */
static void print_finding(const sheet *self, const sv_finding *finding, bool in_place)
{
    sv_style style = finding->cap ? sv_score_style(finding->cap) : SV_ACCENT;
    sv_flow flow = sv_flow_start(self->out, style, "    >>> ");
    flow.width = self->width;
    if (finding->line && !in_place)
        sv_flow_whole(&flow, style, "line %d:", finding->line);
    sv_flow_words(&flow, style, "%s", finding->message);
    if (finding->cap)
        sv_flow_whole(&flow, SV_FAINT, "[%s, cap %d]", finding->rule, finding->cap);
    else
        sv_flow_whole(&flow, SV_FAINT, "[%s]", finding->rule);
    sv_print_newline(self->out);
}

/* Prints the file's findings up to a line, which is the one above if `shown`. */
static void catch_up(sheet *self, size_t side, const char *path, long line, bool shown)
{
    for (queue *list = &self->queues[side]; list->next < list->count; list->next++) {
        const sv_finding *finding = list->items[list->next];
        int order = sv_path_compare(finding->path, path);
        if (order > 0 || (order == 0 && finding->line > line))
            return;
        if (order == 0)
            print_finding(self, finding, shown && finding->line == line);
    }
}

/* What the heading has not said already. */
static bool is_news(const char *header)
{
    return sv_text_starts(header, "Binary") || (sv_text_starts(header, "new file mode") &&
                                                !sv_text_starts(header, "new file mode 100644"));
}

static int print_file(void *context, const sv_diff_file *file, SV_UNUSED sv_error *err)
{
    sheet *self = context;
    const char *path = file->entry->path;
    bool in_header = true;
    long number = 0;
    long old_number = 0;
    for (size_t at = 0, size; at < file->patch_size && !ferror(self->out); at += size + 1) {
        const char *line = file->patch + at;
        const char *end = memchr(line, '\n', file->patch_size - at);
        size = end ? (size_t)(end - line) : file->patch_size - at;
        /* A change of type has two headers, and each starts with "diff". */
        in_header = *line == 'd' || (in_header && *line != '@');
        if (!size || (in_header && !is_news(line)))
            continue;
        if (*line == '@') {
            number = strtol(strchr(line, '+'), NULL, 10);
            old_number = strtol(strchr(line, '-') + 1, NULL, 10);
            catch_up(self, BEFORE, path, old_number - 1, false);
            catch_up(self, AFTER, path, number - 1, false);
        }
        bool numbered = !in_header && (*line == '+' || *line == ' ');
        if (numbered)
            sv_print(self->out, SV_FAINT, "%6ld ", number);
        else
            sv_print(self->out, SV_PLAIN, "%7s", "");
        sv_print_quoted(self->out, sv_patch_line_style(*line), line, size);
        if (!in_header && (*line == '-' || *line == ' '))
            catch_up(self, BEFORE, path, old_number++, true);
        if (numbered)
            catch_up(self, AFTER, path, number++, true);
    }
    return 0;
}

static int print_entry(sheet *self, const sv_candidate_entry *entry, sv_error *err)
{
    if (self->only)
        sv_print_newline(self->out);
    sv_entry_print(self->out, entry, SV_BOLD);
    catch_up(self, AFTER, entry->path, 0, false);
    if (sv_diff_entry(&self->verdict->candidate, entry, print_file, self, err) < 0)
        return -1;
    for (size_t side = 0; side < SIDES; side++)
        catch_up(self, side, entry->path, INT_MAX, false);
    if (!self->only)
        sv_print_newline(self->out);
    return 0;
}

static int print_sheet(SV_UNUSED FILE *out, void *context, sv_error *err)
{
    sheet *self = context;
    const sv_candidate *candidate = &self->verdict->candidate;
    self->queues[AFTER].next = self->queues[BEFORE].next = 0;
    if (self->only)
        return print_entry(self, self->only, err);
    for (size_t i = 0; i < candidate->count && !ferror(self->out); i++)
        if (!candidate->entries[i].implied && print_entry(self, &candidate->entries[i], err) < 0)
            return -1;
    return 0;
}

/* The pager hides the report, so it starts with the gist of that. */
static int print_paged(FILE *out, void *context, sv_error *err)
{
    const sheet *self = context;
    if (!self->only) {
        print_headline(out, self->width, self->verdict);
        sv_print_newline(out);
    }
    return print_sheet(out, context, err);
}

/* Roughly: findings are left out. */
static int count_rows(void *context, const sv_diff_file *file, SV_UNUSED sv_error *err)
{
    sheet *self = context;
    const char *end = file->patch + file->patch_size;
    const char *hunks = memmem(file->patch, file->patch_size, "\n@@", strlen("\n@@")) ?: end;
    size_t rows = 0;
    for (const char *at = hunks; at < end; at++)
        rows += *at == '\n';
    self->rows += 1 + SV_MAX(SV_MAX(rows, (size_t)(end - hunks) / self->width), 1);
    return 0;
}

int sv_annotated_show(FILE *out, const sv_verdict *verdict, const sv_candidate_entry *only,
                      sv_error *err)
{
    const sv_candidate *candidate = &verdict->candidate;
    SV_AUTO(sheet) self = {out, sv_output_width(out), verdict, .only = only};
    size_t room = sv_pager_room(out);
    sort_findings(&self);
    for (size_t i = 0; room != SIZE_MAX && self.rows <= room && i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if ((only ? entry == only : !entry->implied) &&
            sv_diff_entry(candidate, entry, count_rows, &self, err) < 0)
            return -1;
    }
    return self.rows > room ? sv_pager_show(out, print_paged, &self, err)
                            : print_sheet(out, &self, err);
}
