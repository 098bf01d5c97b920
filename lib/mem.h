/* Allocation, and the attributes that tie memory and descriptors to a scope.
 *
 * Allocation never fails: running out of memory ends the process, which the journal and the
 * promotion protocol treat like any other crash.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "lib/error.h"

void *sv_alloc(size_t size); /* zeroed */
void *sv_realloc(void *memory, size_t count, size_t size);
char *sv_strdup(const char *text);              /* NULL gives NULL */
char *sv_memdup(const void *data, size_t size); /* adds a NUL */
char *sv_format(const char *format, ...) SV_PRINTF(1, 2);
char *sv_format_list(const char *format, va_list args) SV_PRINTF(1, 0);

/* Closes *fd unless it is negative, sets it to -1, and leaves errno alone. */
void sv_fd_close(int *fd);
/* Returns *fd and sets it to -1. */
int sv_fd_steal(int *fd);

void sv_pointer_free(void *pointer_to_pointer);
void *sv_array_grow(void *array_pointer, size_t *count, size_t size);

#define SV_AUTO_FREE __attribute__((cleanup(sv_pointer_free)))
#define SV_AUTO_CLOSE __attribute__((cleanup(sv_fd_close)))

/* `SV_AUTO(sv_buf) text = {0};` calls sv_buf_free(&text) at the end of the scope. */
#define SV_AUTO(type) __attribute__((cleanup(type##_free))) type

/* Takes a pointer out of a variable that would otherwise free it. */
#define SV_STEAL(pointer)                                                                          \
    ({                                                                                             \
        __auto_type stolen_ = (pointer);                                                           \
        (pointer) = NULL;                                                                          \
        stolen_;                                                                                   \
    })

/* Appends a zeroed element to an array that starts as NULL and only ever grows through this
 * macro, and gives its address. `count` is a size_t. */
#define SV_APPEND(array, count)                                                                    \
    ((__typeof__(array))sv_array_grow(&(array), &(count), sizeof(__typeof__(*(array)))))

#define SV_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SV_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SV_UNUSED __attribute__((unused))
