/* Where credentials and other programs' sockets are. Both append absolute paths without symlinks.
 */
#pragma once

#include "lib/buf.h"

#define SV_SECRETS_USUAL_STATE ".local/state/sentvibe"

/* Also those that the environment moves out of it, and the logins of every agent. */
void sv_secrets_list_home(const char *home, sv_strings *paths);
/* The machine's own secrets, and every socket that is bound to a path right now. */
void sv_secrets_list_system(sv_strings *paths);
