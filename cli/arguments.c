#include "cli/arguments.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

typedef struct {
    sv_call *call;
    char **next;
    bool options_ended;
} parser;

int sv_usage_error(const sv_call *call, sv_error *err, const char *format, ...)
{
    *err = (sv_error){.status = SV_EXIT_USAGE};
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    if (!call->command)
        return sv_error_remedy(err, "see `sentvibe --help`; a command's own options go after it");
    return sv_error_remedy(err, "see `sentvibe %s --help`", call->command->name);
}

/* The options in force, the global ones first; NULL past the last. */
static const sv_option *option_at(const sv_call *call, size_t index)
{
    const sv_option *lists[] = {sv_global_options, call->command ? call->command->options : NULL};
    for (size_t i = 0; i < SV_COUNT(lists); i++)
        for (const sv_option *option = lists[i]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

static int take_option(parser *p, const sv_option *option, const char *attached, sv_error *err)
{
    const char *value = attached;
    if (!option->value && attached)
        return sv_usage_error(p->call, err, "--%s takes no value", option->name);
    if (option->value && !attached) {
        if (!*p->next || strcmp(*p->next, "--") == 0)
            return sv_usage_error(p->call, err, "--%s needs a value: %s", option->name,
                                  option->value);
        value = *p->next++;
    }
    *SV_APPEND(p->call->options, p->call->option_count) = (sv_given_option){option, value ?: ""};
    return 0;
}

static int take_long(parser *p, const char *word, sv_error *err)
{
    const char *equals = strchrnul(word, '=');
    SV_AUTO_FREE char *name = sv_memdup(word, (size_t)(equals - word));
    SV_AUTO(sv_strings) known = {0};
    const sv_option *option;
    while ((option = option_at(p->call, known.count))) {
        if (strcmp(option->name, name) == 0)
            return take_option(p, option, *equals ? equals + 1 : NULL, err);
        sv_strings_add(&known, option->name);
    }
    const char *nearest = sv_text_nearest(name, (const char *const *)known.items, known.count);
    sv_usage_error(p->call, err, "unknown option '--%s'", name);
    return nearest ? sv_error_remedy(err, "did you mean --%s?", nearest) : -1;
}

static const sv_option *find_letter(const sv_call *call, char letter)
{
    const sv_option *option = option_at(call, 0);
    for (size_t i = 1; option && option->letter != letter; i++)
        option = option_at(call, i);
    return option;
}

static int take_letters(parser *p, const char *letters, sv_error *err)
{
    for (; *letters; letters++) {
        const sv_option *option = find_letter(p->call, *letters);
        if (!option)
            return sv_usage_error(p->call, err, "unknown option '-%c'", *letters);
        if (option->value)
            return take_option(p, option, letters[1] ? letters + 1 : NULL, err);
        if (take_option(p, option, NULL, err) < 0)
            return -1;
    }
    return 0;
}

static int take_word(parser *p, sv_error *err)
{
    const char *word = *p->next++;
    if (!p->options_ended && word[0] == '-' && word[1]) {
        if (word[1] != '-')
            return take_letters(p, word + 1, err);
        p->options_ended = !word[2];
        return p->options_ended ? 0 : take_long(p, word + 2, err);
    }
    if (!p->call->command)
        return sv_command_find(word, &p->call->command, err);
    sv_strings_add(&p->call->operands, word);
    p->options_ended |= p->call->command->takes_command;
    return 0;
}

int sv_arguments_parse(sv_call *call, char **words, sv_error *err)
{
    parser p = {.call = call, .next = words};
    sv_error later;
    int result = 0;
    /* The first fault is the one reported, but a --json after it still counts. */
    while (*p.next)
        if (take_word(&p, result < 0 ? &later : err) < 0)
            result = -1;
    call->json = sv_option_given(call, "json");
    return result;
}

int sv_arguments_check(const sv_call *call, sv_error *err)
{
    const sv_command *command = call->command;
    if (call->operands.count < command->min_operands)
        return sv_usage_error(call, err, "%s needs %s", command->name, command->operand);
    if (call->operands.count > command->max_operands)
        return sv_usage_error(call, err, "unexpected argument '%s'",
                              call->operands.items[command->max_operands]);
    return 0;
}

bool sv_option_given(const sv_call *call, const char *name)
{
    return sv_option_value(call, name) != NULL;
}

const char *sv_option_value(const sv_call *call, const char *name)
{
    for (size_t i = call->option_count; i-- > 0;)
        if (strcmp(call->options[i].option->name, name) == 0)
            return call->options[i].value;
    return NULL;
}

void sv_option_values(const sv_call *call, const char *name, sv_strings *values)
{
    for (size_t i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].option->name, name) == 0)
            sv_strings_add(values, call->options[i].value);
}

int sv_option_number(const sv_call *call, const char *name, uint64_t *number, sv_error *err)
{
    const char *value = sv_option_value(call, name);
    if (value && !sv_number_parse(value, number))
        return sv_usage_error(call, err, "--%s needs a whole number, not '%s'", name, value);
    return 0;
}

bool sv_number_parse(const char *text, uint64_t *number)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    *number = strtoull(text, NULL, 10);
    return *number <= INT64_MAX;
}
