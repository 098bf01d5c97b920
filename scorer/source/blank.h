/* Blanking parts of a text, so that every other byte keeps its offset and line. */
#pragma once

#include "scorer/source/language.h"

void sv_blank_span(char *text, size_t size);
/* A copy in which comments, docstrings and `#if 0` blocks are blank. */
char *sv_blank_comments(const sv_language *language, const char *text);
