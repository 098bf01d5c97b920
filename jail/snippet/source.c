#include "jail/snippet/source.h"

#include <iconv.h>
#include <string.h>

#include "lib/text.h"

/* UTF-32 comes first, since its mark starts as UTF-16's does. */
static const struct {
    const char *mark;
    size_t size;
    const char *encoding;
} marks[] = {
    {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"}, {"\xff\xfe", 2, "UTF-16LE"},
    {"\xfe\xff", 2, "UTF-16BE"},     {"\xef\xbb\xbf", 3, "UTF-8"},
};

/* Where the text stops converting, it ends in a byte that is not UTF-8. */
static void convert(const char *encoding, const char *data, size_t size, sv_buf *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    size_t room = 2 * size;
    char *from = (char *)data;
    char *to = sv_buf_reserve(out, room);
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &size, &to, &room);
        iconv_close(converter);
    }
    sv_buf_resize(out, (size_t)(to - out->data));
    if (size)
        sv_buf_add_char(out, '\xff');
}

static int refuse(const char *name, int line, char byte, sv_error *err)
{
    sv_error_set(err, SV_EXIT_USAGE, "%s:%d: %s", name, line,
                 byte ? "this line is not valid UTF-8"
                      : "this line has a NUL byte, as binary files and UTF-16 do");
    return sv_error_remedy(err, "save the file in the UTF-8 encoding");
}

int sv_source_decode(const char *name, const char *data, size_t size, sv_buf *out, sv_error *err)
{
    SV_AUTO(sv_buf) converted = {0};
    for (size_t i = 0; i < SV_COUNT(marks); i++) {
        if (size >= marks[i].size && memcmp(data, marks[i].mark, marks[i].size) == 0) {
            convert(marks[i].encoding, data + marks[i].size, size - marks[i].size, &converted);
            data = sv_buf_text(&converted);
            size = converted.size;
            break;
        }
    }
    /* In a file that has LFs, a CR on its own is data. */
    bool cr_ends_lines = size && !memchr(data, '\n', size);
    int line = 1;
    for (size_t at = 0, length; at < size; at += length) {
        length = data[at] ? sv_text_char_size(data + at, size - at) : 0;
        if (!length)
            return refuse(name, line, data[at], err);
        bool cr = data[at] == '\r';
        if (cr && at + 1 < size && data[at + 1] == '\n')
            continue;
        bool ends_line = data[at] == '\n' || (cr && cr_ends_lines);
        sv_buf_add(out, ends_line ? "\n" : data + at, length);
        line += ends_line;
    }
    return 0;
}
