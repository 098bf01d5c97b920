/* The review page: the files of cli/page/www, built into the program.
 *
 * They are the same for everyone and hold no secret, so they are served without a token. The page
 * finds its token in the link's fragment, as /#token=JWT, and sends it to the API alone.
 */
#pragma once

#include <stddef.h>

/* For every answer that a browser may show. The page has no inline script or style, loads nothing
 * from elsewhere, cannot be framed, and has no way to turn a string into markup. */
#define SV_PAGE_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

typedef struct {
    const char *path; /* as in a URL: "/" for the page itself, "/main.js" */
    const char *type; /* the value of Content-Type */
    const unsigned char *bytes;
    size_t size;
} sv_page_file;

/* Written at build time by cli/page/embed.sh. */
extern const sv_page_file sv_page_files[];
extern const size_t sv_page_file_count;

/* The file at a URL's path, or NULL. It lasts as long as the program. */
const sv_page_file *sv_page_find(const char *path);
