/* Starting libgit2, with the same options whichever part needs it first. */
#pragma once

/* It is slow, so call it just before the first use. Any thread may, any number of times. A negative
 * result is libgit2's error. */
int sv_libgit2_start(void);
