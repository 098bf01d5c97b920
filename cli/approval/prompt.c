#include "cli/approval/prompt.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

int sv_prompt_decline(sv_error *err)
{
    return sv_error_set(err, SV_EXIT_NO, "not confirmed, so nothing was changed");
}

int sv_prompt_ask(sv_buf *answer, sv_error *err, const char *format, ...)
{

    va_list args;
    va_start(args, format);
    SV_AUTO_FREE char *question = sv_format_list(format, args);
    va_end(args);
    /* Nobody approves what could not be shown. */
    if (sv_output_flush(err) < 0)
        return -1;
    sv_print(stderr, SV_BOLD, "%s ", question);
    fflush(stderr);
    sv_buf_free(answer);
    for (int c; (c = getchar()) != '\n';) {
        if (c == EOF) {
            sv_print_newline(stderr);
            return sv_prompt_decline(err);
        }
        if (answer->size || !isspace(c))
            sv_buf_add_char(answer, (char)c);
    }
    while (answer->size && isspace((unsigned char)answer->data[answer->size - 1]))
        sv_buf_resize(answer, answer->size - 1);
    return 0;
}

bool sv_prompt_is(const sv_buf *answer, const char *word)
{
    return answer->size == 1 ? tolower((unsigned char)*answer->data) == *word
                             : strcasecmp(sv_buf_text(answer), word) == 0;
}

void sv_prompt_explain(const sv_prompt_key *keys)
{
    for (; keys->key; keys++) {
        sv_print(stderr, SV_ACCENT, "  %-9s ", keys->key);
        sv_print_line(stderr, SV_PLAIN, "%s", keys->help);
    }
}
