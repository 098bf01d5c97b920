#include "cli/story.h"

#include <string.h>

#include "cli/flow.h"

void sv_story_print_signals(FILE *out, const cJSON *signals)
{
    if (!signals || !signals->child)
        return;
    sv_print_newline(out);
    sv_print_line(out, SV_BOLD, "For the reviewer");
    for (const cJSON *signal = signals->child; signal; signal = signal->next) {
        const char *kind = sv_json_get_string(signal, "kind");
        sv_style style = strcmp(kind, "attempts") == 0 ? SV_PLAIN : SV_WARN;
        sv_flow flow = sv_flow_start(out, style, "  %-14s ", kind);
        sv_flow_words(&flow, SV_PLAIN, "%s", sv_json_get_string(signal, "message"));
        sv_print_newline(out);
    }
}

static void print_paragraph(FILE *out, const char *label, const char *text)
{
    if (!text)
        return;
    sv_flow flow = sv_flow_start(out, SV_BOLD, "%s: ", label);
    sv_flow_words(&flow, SV_PLAIN, "%s", text);
    sv_print_newline(out);
}

void sv_story_print_feedback(FILE *out, const cJSON *feedback)
{
    print_paragraph(out, "Progress", sv_json_get_text(feedback, "progress"));
    print_paragraph(out, "Question", sv_json_get_text(feedback, "followUp"));
}
