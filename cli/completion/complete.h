/* `sentvibe --complete WORD... CURRENT`: what may stand where CURRENT is being typed. The scripts
 * in contrib/completion/ know nothing of the commands and ask this, which reads the same
 * descriptions as the parser and the help. It is private to them, and no part of the command line's
 * promise.
 *
 * The answer is a series of fields, each ending in NUL:
 *
 *   words, files, directories or command
 *   a number       for command, how many of the WORDs belong to it; otherwise, how many characters
 *                  of CURRENT come before the value, as `--net=` does
 *   WORD, HELP...  for words: each one that starts with the value so far
 *
 * It creates no state and reports no error: what cannot be read is not offered.
 */
#pragma once

#include "cli/command.h"

/* `command` is as for sv_command_main. `words` ends in NULL. */
int sv_complete(const sv_command *command, char **words);
