/* The modes that a full-screen program switches on in a terminal, which nothing switches off if it
 * is killed: the alternate screen, mouse reports, a hidden cursor and the like. It starts as {0}.
 */
#pragma once

#include <stddef.h>

typedef struct {
    unsigned changed;   /* a bit for each mode that is not as a shell expects it */
    unsigned keyboards; /* pushes of the kitty keyboard protocol */
    size_t length;
    char sequence[64]; /* the escape sequence that is under way */
} sv_screen;

/* Follows the program's output, which may be cut anywhere. */
void sv_screen_watch(sv_screen *screen, const char *bytes, size_t size);
/* Writes what undoes those modes. After a program that tidied up, that is nothing. */
void sv_screen_undo(sv_screen *screen, int fd);
