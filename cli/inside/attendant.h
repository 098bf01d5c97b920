/* Stands between one client and its worker, so that nothing a client does can hold a worker up. */
#pragma once

#include "cli/inside/desk.h"

/* For a process of its own. It returns once the worker, if there was one, has ended. */
void sv_attendant_run(const sv_desk *desk, int client);
