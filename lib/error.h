/* Errors that gather context on their way up. Only cli/ prints them.
 *
 * A function that takes an sv_error returns 0, or -1 after filling it in. Lower-level functions
 * without one return a negative errno. An sv_error owns no memory, so it needs no clean-up and
 * can cross a pipe as plain bytes.
 */
#pragma once

#define SV_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* The documented exit statuses. */
typedef enum {
    SV_EXIT_YES = 0,
    SV_EXIT_NO = 1,
    SV_EXIT_USAGE = 2,
    SV_EXIT_CONFLICT = 3,
    SV_EXIT_FAILED = 125,
} sv_exit;

typedef struct {
    sv_exit status;
    int errnum;         /* the system's reason, or 0 */
    char message[1536]; /* what was being done, to what, and why it failed; not yet escaped */
    char remedy[512];   /* what to do about it; may be empty */
} sv_error;

/* Each of these returns -1, so that a caller can write `return sv_error_set(...)`. */

/* Starts a new error. */
int sv_error_set(sv_error *err, sv_exit status, const char *format, ...) SV_PRINTF(3, 4);

/* Starts a new SV_EXIT_FAILED error that ends in the text of errnum, which may be negative. */
int sv_error_errno(sv_error *err, int errnum, const char *format, ...) SV_PRINTF(3, 4);

/* Puts "CONTEXT: " before the message. */
int sv_error_context(sv_error *err, const char *format, ...) SV_PRINTF(2, 3);

/* Sets the remedy. */
int sv_error_remedy(sv_error *err, const char *format, ...) SV_PRINTF(2, 3);
