#include "lib/mem.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("sentvibe: out of memory\n", stderr);
        _exit(SV_EXIT_FAILED);
    }
    return memory;
}

void *sv_alloc(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *sv_realloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *sv_strdup(const char *text)
{
    return text ? checked(strdup(text)) : NULL;
}

char *sv_memdup(const void *data, size_t size)
{
    char *copy = checked(malloc(size + 1));
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *sv_format_list(const char *format, va_list args)
{
    char *text;
    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *sv_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = sv_format_list(format, args);
    va_end(args);
    return text;
}

void sv_fd_close(int *fd)
{
    if (*fd < 0)
        return;
    int saved = errno;
    close(sv_fd_steal(fd));
    errno = saved;
}

int sv_fd_steal(int *fd)
{
    int stolen = *fd;
    *fd = -1;
    return stolen;
}

void sv_pointer_free(void *pointer_to_pointer)
{
    void *memory;
    memcpy(&memory, pointer_to_pointer, sizeof memory);
    free(memory);
}

void *sv_array_grow(void *array_pointer, size_t *count, size_t size)
{
    char *array;
    memcpy(&array, array_pointer, sizeof array);
    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    if ((*count & (*count - 1)) == 0) {
        array = sv_realloc(array, *count * 2, size);
        memcpy(array_pointer, &array, sizeof array);
    }
    return memset(array + (*count)++ * size, 0, size);
}
