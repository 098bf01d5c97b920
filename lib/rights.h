/* Descriptors over a Unix socket, with a small body. Failures are negative errnos. */
#pragma once

#include <stddef.h>

#define SV_RIGHTS_MAX 3

int sv_rights_send(int socket, const void *body, size_t size, const int *fds, size_t count);
/* *count is the room in `fds`, and then the number that the caller must close, whatever the
 * outcome. `fds` may lie in `body`. A short body is -ECONNRESET, and lost descriptors -EMFILE. */
int sv_rights_receive(int socket, void *body, size_t size, int *fds, size_t *count);
