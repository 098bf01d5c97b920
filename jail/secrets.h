/* Where credentials and other programs' sockets are. Both append absolute paths without symlinks.
 */
#pragma once

#include "lib/buf.h"

void sv_secrets_list_home(const char *home, sv_strings *paths);
/* The machine's own secrets, and every socket that is bound to a path right now. */
void sv_secrets_list_system(sv_strings *paths);
