/* What the text of the files in /proc says. A process chooses its own name, and a socket's, so
 * these take any text. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The number after "LABEL:" at the start of a line, as in status and meminfo; or 0. The kernel
 * escapes a newline in a process's name. */
uint64_t sv_proc_number(const char *text, const char *label);
/* From stat: the parent, or 0. */
pid_t sv_proc_parent(const char *stat);
/* From statm: the resident pages that no file backs. */
uint64_t sv_proc_private_pages(const char *statm);
/* From a line of maps, with its end: the inode of shared anonymous memory, or 0 for anything else.
 */
uint64_t sv_proc_shared_inode(const char *line);
/* From a line of net/unix, without its end: the socket's absolute path, within the line; or NULL.
 */
const char *sv_proc_socket_path(const char *line);
