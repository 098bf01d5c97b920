#include "scorer/memory/imprint.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "lib/hash.h"
#include "scorer/source/language.h"

#define MARK_DIGITS 12
#define MAX_LIST_BYTES 1024
#define MAX_DEFINITION_BYTES 200

uint64_t sv_mark_of(const void *data, size_t size, bool added)
{
    sv_hash hash = sv_hash_bytes(data, size);
    uint64_t mark = 0;
    for (size_t i = 0; i < MARK_DIGITS / 2; i++)
        mark = mark << 8 | hash.bytes[i];
    return (mark & ~1ULL) | added;
}

void sv_marks_add(sv_marks *set, uint64_t mark)
{
    *SV_APPEND(set->items, set->count) = mark;
}

size_t sv_marks_add_lines(sv_marks *set, const sv_lines *lines, bool added)
{
    size_t bytes = 0;
    SV_AUTO(sv_buf) bare = {0};
    for (size_t n = 0; n < lines->count; n++) {
        const sv_line *line = &lines->items[n];
        bool has_bom = line->size >= 3 && memcmp(line->text, "\xef\xbb\xbf", 3) == 0;
        char *out = sv_buf_reserve(&bare, line->size + 1);
        size_t size = 0;
        for (size_t i = has_bom ? 3 : 0; i < line->size; i++)
            if (line->text[i] != ' ' && line->text[i] != '\t')
                out[size++] = line->text[i];
        out[size] = '\0';
        if (strspn(out, "(){}[];,") == size)
            continue;
        sv_marks_add(set, sv_mark_of(out, size, added));
        bytes += size;
    }
    return bytes;
}

static int compare_marks(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void sv_marks_settle(sv_marks *set)
{
    if (set->count)
        qsort(set->items, set->count, sizeof *set->items, compare_marks);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (kept && set->items[kept - 1] == (set->items[i] ^ 1))
            kept--;
        else
            set->items[kept++] = set->items[i];
    }
    set->count = kept;
}

void sv_marks_free(sv_marks *set)
{
    free(set->items);
    *set = (sv_marks){0};
}

char *sv_sample_take(const sv_marks *set, size_t limit)
{
    sv_buf text = {0};
    for (size_t i = 0; i < SV_MIN(set->count, limit); i++)
        sv_buf_printf(&text, "%0*" PRIx64, MARK_DIGITS, set->items[i]);
    return sv_buf_steal(&text);
}

size_t sv_sample_count(const char *sample)
{
    return strlen(sample) / MARK_DIGITS;
}

static uint64_t read_mark(const char *digits)
{
    uint64_t mark = 0;
    for (size_t i = 0; i < MARK_DIGITS; i++)
        mark = mark << 4 | (((digits[i] & 15U) + (digits[i] > '9' ? 9 : 0)) & 15U);
    return mark;
}

int sv_sample_share(const char *sample, const sv_marks *set, bool reversed)
{
    size_t total = set->count ? sv_sample_count(sample) : 0;
    size_t found = 0;
    for (size_t i = 0; i < total; i++) {
        uint64_t mark = read_mark(sample + i * MARK_DIGITS) ^ reversed;
        found += bsearch(&mark, set->items, set->count, sizeof mark, compare_marks) != NULL;
    }
    return total ? (int)((100 * found + total - 1) / total) : 0;
}

static bool has_name(const char *names, const char *name, size_t size)
{
    for (const char *end; (end = strchr(names, '\n')); names = end + 1)
        if ((size_t)(end - names) == size && memcmp(names, name, size) == 0)
            return true;
    return false;
}

size_t sv_names_shared(const char *names, const char *others)
{
    size_t count = 0;
    for (const char *end; (end = strchr(names, '\n')); names = end + 1)
        count += has_name(others, names, (size_t)(end - names));
    return count;
}

static void add_name(sv_buf *list, const char *name, size_t size)
{
    if (size && list->size + size < MAX_LIST_BYTES && !has_name(sv_buf_text(list), name, size))
        sv_buf_printf(list, "%.*s\n", (int)size, name);
}

static size_t name_size(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || text[size] == '_')
        size++;
    return size;
}

/* The name that follows a defining keyword and any modifiers, or NULL. */
static const char *after_keyword(const char *at)
{
    static const char keywords[] =
        "def\nclass\nfunction\nfunc\nfn\ninterface\ntrait\ntype\ndefine\n";
    static const char modifiers[] = "async\nexport\ndefault\npub\npublic\nabstract\nunsafe\n";
    at += strspn(at, " \t");
    at += *at == '#';
    while (has_name(modifiers, at, name_size(at)) && at[name_size(at)] == ' ')
        at += name_size(at) + 1;
    if (!has_name(keywords, at, name_size(at)) || at[name_size(at)] != ' ')
        return NULL;
    at += name_size(at) + 1;
    const char *receiver_end = *at == '(' ? strstr(at, ") ") : NULL;
    return receiver_end ? receiver_end + 2 : at;
}

/* As C and shell define a function: at the margin, a name and its parameters, and no statement. */
static const char *before_parameters(const char *line)
{
    const char *open = line + strcspn(line, "(=.\"'`");
    if (!name_size(line) || *open != '(' || strchr(open, ';') ||
        !(memchr(line, ' ', (size_t)(open - line)) || strchr(open, '{')))
        return NULL;
    const char *name = open;
    while (name > line && name_size(name - 1))
        name--;
    return name;
}

static void add_symbols(sv_buf *symbols, const sv_lines *lines)
{
    for (size_t i = 0; i < lines->count && symbols->size < MAX_LIST_BYTES - 16; i++) {
        char line[MAX_DEFINITION_BYTES + 1] = "";
        memcpy(line, lines->items[i].text, SV_MIN(lines->items[i].size, sizeof line - 1));
        const char *name = after_keyword(line) ?: before_parameters(line);
        if (name)
            add_name(symbols, name, name_size(name));
    }
}

void sv_imprint_add(sv_imprint *imprint, const char *path, const sv_line_diff *diff)
{
    sv_marks_add(&imprint->path_marks, sv_mark_of(path, strlen(path), true));
    add_name(&imprint->paths, path, strlen(path));
    imprint->bytes += sv_marks_add_lines(&imprint->lines, &diff->added, true);
    imprint->bytes += sv_marks_add_lines(&imprint->lines, &diff->removed, false);
    const sv_language *language = sv_language_detect(path, NULL);
    if (language ? !language->code : sv_role_detect(path, NULL) == SV_ROLE_PROSE)
        return;
    add_symbols(&imprint->symbols, &diff->added);
    add_symbols(&imprint->symbols, &diff->removed);
}

void sv_imprint_settle(sv_imprint *imprint)
{
    sv_marks_settle(&imprint->lines);
    sv_marks_settle(&imprint->path_marks);
}

void sv_imprint_free(sv_imprint *imprint)
{
    sv_marks_free(&imprint->lines);
    sv_marks_free(&imprint->path_marks);
    sv_buf_free(&imprint->paths);
    sv_buf_free(&imprint->symbols);
}
