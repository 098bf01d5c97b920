/* Writes the strict jail's filter to standard output, for exec.py to give to bubblewrap. */
#include <linux/filter.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "jail/strict/filter.h"

/* Stands in for the call that would load it. */
int prctl(int option, ...)
{
    va_list args;
    va_start(args, option);
    (void)va_arg(args, int);
    const struct sock_fprog *filter = va_arg(args, const struct sock_fprog *);
    va_end(args);
    size_t written = fwrite(filter->filter, sizeof *filter->filter, filter->len, stdout);
    return written == filter->len ? 0 : -1;
}

int main(void)
{
    sv_error err;
    return sv_filter_load(&err) < 0;
}
