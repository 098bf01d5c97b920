#include "cli/completion/complete.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/completion/values.h"
#include "lib/text.h"

#define USAGE_PUNCTUATION " []()"

/* Whether a word of a usage line, such as "--idle" or "-n", is an option that takes a value. */
static bool takes_value(const sv_command *command, const char *word)
{
    for (const sv_option *option = command->options; option && option->name; option++)
        if (word[1] == '-' ? strcmp(word + 2, option->name) == 0 : word[1] == option->letter)
            return option->value != NULL;
    return false;
}

static void list_operands(const sv_command *command, char *form, sv_strings *operands)
{
    char *rest = NULL;
    for (char *word = strtok_r(form, USAGE_PUNCTUATION, &rest); word;
         word = strtok_r(NULL, USAGE_PUNCTUATION, &rest)) {
        if (word[0] == '-' && word[1] && takes_value(command, word))
            (void)strtok_r(NULL, USAGE_PUNCTUATION, &rest);
        else if (isalpha((unsigned char)*word) && strcmp(word, "OPTION...") != 0)
            sv_strings_add(operands, word);
    }
}

/* What a form has after the operands that were given; NULL if they do not fit it, or fill it. */
static const char *next_operand(const sv_strings *form, const sv_strings *given)
{
    for (size_t i = 0; i < form->count; i++) {
        const char *word = form->items[i];
        if (i == given->count || sv_text_ends(word, "..."))
            return word;
        if (islower((unsigned char)*word) && strcmp(word, given->items[i]) != 0)
            return NULL;
    }
    return NULL;
}

static void offer_operands(sv_completion *self)
{
    const sv_command *command = self->call->command;
    SV_AUTO_FREE char *forms = sv_strdup(command->usage ?: "");
    for (char *rest = forms; rest;) {
        SV_AUTO(sv_strings) form = {0};
        list_operands(command, strsep(&rest, "\n"), &form);
        const char *placeholder = next_operand(&form, &self->call->operands);
        if (placeholder)
            sv_completion_expand(self, NULL, placeholder);
    }
}

static void offer_options(sv_completion *self, const sv_option *options)
{
    for (const sv_option *option = options; option && option->name; option++) {
        SV_AUTO_FREE char *word = sv_format("--%s", option->name);
        sv_completion_offer(self, word, option->help);
    }
}

static void offer_word(sv_completion *self)
{
    const sv_command *command = self->call->command;
    if (*self->typed == '-' && !self->options_ended) {
        offer_options(self, command ? command->options : NULL);
        offer_options(self, sv_global_options);
    } else if (!command) {
        sv_completion_expand(self, NULL, "COMMAND");
    } else if (command->takes_command) {
        self->kind = "command";
        self->number = self->call->operands.count;
    } else {
        offer_operands(self);
    }
}

/* The usage may spell out the choices that the list of options only names. */
static void offer_value(sv_completion *self, const sv_option *option)
{
    const sv_command *command = self->call->command;
    SV_AUTO_FREE char *lead = sv_format("--%s ", option->name);
    const char *found = command && command->usage ? strstr(command->usage, lead) : NULL;
    const char *value = found ? found + strlen(lead) : option->value;
    SV_AUTO_FREE char *placeholder = sv_memdup(value, strcspn(value, USAGE_PUNCTUATION "\n"));
    sv_completion_expand(self, option, placeholder);
}

/* The last option, if its value is all or the end of `word`. */
static const sv_given_option *find_value(const sv_call *call, const char *word)
{
    const sv_given_option *last =
        call->option_count ? &call->options[call->option_count - 1] : NULL;
    return last && (uintptr_t)last->value - (uintptr_t)word <= strlen(word) ? last : NULL;
}

/* The parser itself says what a word is. It goes on after a fault, which suits half a line. */
static void parse(sv_call *call, const sv_strings *words)
{
    sv_error ignored;
    (void)sv_arguments_parse(call, words->items, &ignored);
}

int sv_complete(const sv_command *command, char **words)
{
    SV_AUTO(sv_strings) line = {0};
    SV_AUTO(sv_strings) probe = {0};
    if (!*words)
        return SV_EXIT_USAGE;
    /* In place of the current word the probe has an option, to see whether it is read as one. */
    for (; *words; words++) {
        sv_strings_add(&line, *words);
        sv_strings_add(&probe, words[1] ? *words : "--help=");
    }
    SV_AUTO(sv_call) whole = {.command = command};
    SV_AUTO(sv_call) before = {.command = command};
    parse(&whole, &line);
    parse(&before, &probe);

    const char *current = line.items[line.count - 1];
    SV_AUTO(sv_completion) self = {.call = &before, .typed = current, .kind = "words"};
    sv_strings *operands = &before.operands;
    if (operands->count && strcmp(operands->items[operands->count - 1], "--help=") == 0) {
        self.options_ended = true;
        free(operands->items[--operands->count]);
        operands->items[operands->count] = NULL;
    }
    const sv_given_option *given = find_value(&whole, current);
    if (given) {
        self.typed = given->value;
        self.number = (size_t)(given->value - current);
        offer_value(&self, given->option);
    } else {
        offer_word(&self);
    }
    printf("%s%c%zu%c", self.kind, 0, self.number, 0);
    fwrite(sv_buf_text(&self.words), 1, self.words.size, stdout);
    return fflush(stdout) == 0 ? SV_EXIT_YES : SV_EXIT_FAILED;
}
