#include "scorer/memory/words.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "scorer/source/language.h"

#define MAX_STEMS 32
#define MIN_STEM 3

static const char idle_words[] =
    "a an and are as at be by for from in is it of on or that the this to with";
/* The first that fits comes off. */
static const char *const endings[] = {"ings", "ing", "ies", "ied", "ers", "es",
                                      "ed",   "er",  "s",   "e",   "y"};

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

static bool starts_word(const char *text, const char *at)
{
    if (at == text || !in_word(at[-1]))
        return true;
    return isupper((unsigned char)*at) &&
           (!isupper((unsigned char)at[-1]) || islower((unsigned char)at[1]));
}

static size_t word_size(const char *word)
{
    size_t size = 1;
    while (in_word(word[size]) && !starts_word(word, word + size))
        size++;
    return size;
}

static size_t stem_size(const char *word, size_t size)
{
    for (size_t i = 0; i < SV_COUNT(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (size >= ending + MIN_STEM &&
            strncasecmp(word + size - ending, endings[i], ending) == 0) {
            size -= ending;
            break;
        }
    }
    /* As in "logging". */
    return size - (size > MIN_STEM && isalpha((unsigned char)word[size - 1]) &&
                   word[size - 1] == word[size - 2]);
}

void sv_words_stem(const char *text, sv_strings *stems)
{
    for (const char *at = text; *at && stems->count < MAX_STEMS;) {
        if (!in_word(*at)) {
            at++;
            continue;
        }
        size_t size = word_size(at);
        SV_AUTO_FREE char *word = sv_memdup(at, size);
        at += size;
        for (char *c = word; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        if (sv_words_have(idle_words, word))
            continue;
        word[stem_size(word, size)] = '\0';
        sv_strings_add_once(stems, word);
    }
}

sv_word_match sv_words_find(const char *text, const char *stem)
{
    sv_word_match best = SV_WORD_ABSENT;
    size_t size = strlen(stem);
    const char first[] = {*stem, (char)toupper((unsigned char)*stem), '\0'};
    for (const char *at = text; (at = strpbrk(at, first)); at++) {
        if (strncasecmp(at, stem, size) != 0)
            continue;
        /* Some scripts put no spaces between words. */
        if ((unsigned char)*stem >= 0x80)
            return SV_WORD_WHOLE;
        if (!starts_word(text, at))
            continue;
        if (stem_size(at, word_size(at)) == size || word_size(at) == size)
            return SV_WORD_WHOLE;
        if (size > MIN_STEM)
            best = SV_WORD_BEGINS;
    }
    return best;
}
