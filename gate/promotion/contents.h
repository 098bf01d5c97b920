/* Copying what a file carries: its bytes and its extended attributes. Failures are negative
 * errnos. */
#pragma once

#include "gate/promotion/intent.h"
#include "lib/buf.h"
#include "lib/hash.h"

/* Copies `size` bytes and hashes them, leaving holes for runs of zeros: the target must be empty
 * from to_at on, and the caller sets its final size. A source that ends early is -ENODATA. */
int sv_contents_copy(int from, uint64_t from_at, int to, uint64_t to_at, uint64_t size,
                     sv_hash *hash);

/* Fills an empty file with a step's old contents, out of the file that keeps them. Contents that
 * are cut short, or are not those that were kept, are -EBADMSG. */
int sv_contents_restore(int kept, const sv_step *step, int fd);

/* Appends each attribute as NAME, NUL, the value in hexadecimal, NUL. Those that grant privilege
 * to, or vouch for, one particular content are left out. */
int sv_attributes_read(int fd, sv_buf *out);
/* Gives a new file these attributes, and no access list but theirs. */
int sv_attributes_write(int fd, const sv_buf *attributes);
