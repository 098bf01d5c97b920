#include "journal/bundle/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "journal/bundle/manifest.h"
#include "lib/file.h"
#include "lib/lazy/lazy.h"

#define READ_SIZE (128U << 10)
/* For headers, padding and reading ahead. */
#define SLACK (1U << 20)

static const char zstd_magic[] = {0x28, (char)0xb5, 0x2f, (char)0xfd};

static const char *cause_in(struct archive *archive)
{
    const char *cause = archive_error_string(archive);
    return cause ? cause : "it is malformed";
}

/* The tar reader gets its input through here, since on its own it would follow endless padding or
 * extended headers. */
static la_ssize_t pass_block(SV_UNUSED struct archive *tar, void *context, const void **block)
{
    sv_members *members = context;
    size_t size = 0;
    la_int64_t offset;
    int status = archive_read_data_block(members->stream, block, &size, &offset);
    if (status == ARCHIVE_EOF)
        return 0;
    if (status != ARCHIVE_OK || size > members->allowance) {
        if (status == ARCHIVE_OK)
            archive_set_error(members->stream, EFBIG, "it holds more than its members");
        return -1;
    }
    members->allowance -= size;
    return (la_ssize_t)size;
}

static int unreadable(const sv_members *members, const char *where, sv_error *err)
{
    struct archive *first = archive_error_string(members->stream) ? members->stream : members->tar;
    return sv_bundle_damaged(err, "it is cut off or corrupt %s the member '%s' (%s)", where,
                             members->name, cause_in(first));
}

static int not_a_bundle(sv_error *err)
{
    sv_error_set(err, SV_EXIT_NO, "the file is not a bundle, or its start is damaged");
    return sv_error_remedy(err, "name a file that `sentvibe export` wrote");
}

int sv_members_open(int fd, sv_members *members, sv_error *err)
{
    *members = (sv_members){0};
    if (sv_library_load(&sv_libarchive, err) < 0)
        return -1;
    *members = (sv_members){archive_read_new(), archive_read_new(), SLACK, NULL};
    char magic[sizeof zstd_magic] = {0};
    if (!members->stream || !members->tar)
        return sv_error_errno(err, ENOMEM, "cannot read the bundle");
    if (sv_fd_read_at(fd, magic, sizeof magic, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return sv_error_errno(err, errno, "cannot read the bundle");
    /* A filter that is named runs once. One that is detected would also undo nested layers. */
    if (memcmp(magic, zstd_magic, sizeof magic) == 0 &&
        archive_read_append_filter(members->stream, ARCHIVE_FILTER_ZSTD) != ARCHIVE_OK)
        return sv_error_set(err, SV_EXIT_FAILED, "this system's libarchive cannot read zstd");
    archive_read_support_format_raw(members->stream);
    archive_read_support_format_tar(members->tar);
    struct archive_entry *entry;
    /* Without the first option, a member could hide behind the archive's end marker. */
    if (archive_read_set_options(members->tar, "read_concatenated_archives,!mac-ext") < 0 ||
        archive_read_open_fd(members->stream, fd, READ_SIZE) != ARCHIVE_OK ||
        archive_read_next_header(members->stream, &entry) != ARCHIVE_OK ||
        archive_read_open(members->tar, members, NULL, pass_block, NULL) != ARCHIVE_OK)
        return not_a_bundle(err);
    return 0;
}

static const char *name_of(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    return name ? name : "";
}

int sv_members_next(sv_members *members, const char *name, uint64_t *size, sv_error *err)
{
    struct archive_entry *entry;
    members->name = name;
    int status = archive_read_next_header(members->tar, &entry);
    if (status == ARCHIVE_EOF)
        return sv_bundle_damaged(err, "the member '%s' is missing", name);
    if (status != ARCHIVE_OK)
        return unreadable(members, "before", err);
    if (strcmp(name_of(entry), name) != 0)
        return sv_bundle_damaged(err, "it has the member '%.200s' where '%s' belongs",
                                 name_of(entry), name);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
        archive_entry_sparse_count(entry) || archive_entry_size(entry) < 0)
        return sv_bundle_damaged(err, "the member '%s' is not a plain file", name);
    *size = (uint64_t)archive_entry_size(entry);
    members->allowance = *size + SLACK;
    return 0;
}

ssize_t sv_members_read(sv_members *members, void *bytes, size_t size, sv_error *err)
{
    size_t done = 0;
    while (done < size) {
        la_ssize_t count = archive_read_data(members->tar, (char *)bytes + done, size - done);
        if (count < 0)
            return unreadable(members, "in", err);
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

int sv_members_end(sv_members *members, sv_error *err)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(members->tar, &entry);
    if (status == ARCHIVE_OK)
        return sv_bundle_damaged(err, "it has an extra member, '%.200s'", name_of(entry));
    if (status != ARCHIVE_EOF || archive_error_string(members->stream))
        return unreadable(members, "after", err);
    return 0;
}

void sv_members_free(sv_members *members)
{
    archive_read_free(members->tar);
    archive_read_free(members->stream);
    *members = (sv_members){0};
}
