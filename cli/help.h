/* The text of --help, made from the commands' descriptions. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

/* A NULL command gives the overview. */
void sv_help_print(FILE *out, const sv_command *command);
