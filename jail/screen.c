#include "jail/screen.h"

#include <string.h>

#include "lib/file.h"

#define ESCAPE '\033'

static const struct {
    unsigned long number;
    char usual; /* 'h' is on and 'l' is off */
} modes[] = {
    {1, 'l'},    /* application cursor keys */
    {7, 'h'},    /* wrapping */
    {25, 'h'},   /* the cursor */
    {1000, 'l'}, /* mouse reports, and their encodings */
    {1002, 'l'}, {1003, 'l'}, {1006, 'l'}, {1015, 'l'}, {1004, 'l'}, /* focus reports */
    {2004, 'l'},                                                     /* bracketed paste */
    {2026, 'l'},                                                     /* held-back drawing */
    {47, 'l'},                                                       /* alternate screens */
    {1047, 'l'}, {1049, 'l'},
};

static void set_modes(sv_screen *screen, const char *numbers, char final)
{
    for (char *end; *numbers; numbers = end + 1) {
        unsigned long number = strtoul(numbers, &end, 10);
        for (size_t i = 0; i < SV_COUNT(modes); i++)
            if (modes[i].number == number)
                screen->changed = final == modes[i].usual ? screen->changed & ~(1U << i)
                                                          : screen->changed | 1U << i;
        if (*end != ';')
            break;
    }
}

static void interpret(sv_screen *screen, const char *text, char final)
{
    if (*text == '?' && (final == 'h' || final == 'l'))
        set_modes(screen, text + 1, final);
    else if (*text == '>' && final == 'u')
        screen->keyboards++;
    else if (*text == '<' && final == 'u')
        screen->keyboards -= SV_MIN(screen->keyboards, (unsigned)strtoul(text + 1, NULL, 10) ?: 1);
}

static void take(sv_screen *screen, char byte)
{
    bool ends = screen->length > 1 && byte >= '@';
    if (ends) {
        screen->sequence[screen->length] = '\0';
        interpret(screen, screen->sequence + 2, byte);
    }
    if (ends || byte == ESCAPE || (screen->length == 1 && byte != '[') ||
        screen->length + 1 == sizeof screen->sequence)
        screen->length = 0;
    if (screen->length || byte == ESCAPE)
        screen->sequence[screen->length++] = byte;
}

void sv_screen_watch(sv_screen *screen, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (screen->length || bytes[i] == ESCAPE)
            take(screen, bytes[i]);
}

void sv_screen_undo(sv_screen *screen, int fd)
{
    SV_AUTO(sv_buf) text = {0};
    if (screen->keyboards)
        sv_buf_printf(&text, "\033[<%uu", screen->keyboards);
    for (size_t i = 0; i < SV_COUNT(modes); i++)
        if (screen->changed & 1U << i)
            sv_buf_printf(&text, "\033[?%lu%c", modes[i].number, modes[i].usual);
    *screen = (sv_screen){0};
    if (!text.size)
        return;
    sv_buf_add_text(&text, "\033[m");
    (void)sv_fd_write(fd, text.data, text.size);
}
