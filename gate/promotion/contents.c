#include "gate/promotion/contents.h"

#include <errno.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/text.h"

#define ACCESS_LIST "system.posix_acl_access"

static const char *const bound_to_contents[] = {"security.capability", "security.ima",
                                                "security.evm"};

static bool all_zero(const char *data, size_t size)
{
    return data[0] == 0 && memcmp(data, data + 1, size - 1) == 0;
}

int sv_contents_copy(int from, uint64_t from_at, int to, uint64_t to_at, uint64_t size,
                     sv_hash *hash)
{
    char block[65536];
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    for (uint64_t done = 0; done < size; done += sizeof block) {
        size_t wanted = SV_MIN(size - done, sizeof block);
        ssize_t count = sv_fd_read_at(from, block, wanted, from_at + done);
        if (count != (ssize_t)wanted)
            return count < 0 ? (int)count : -ENODATA;
        sv_hasher_add(&hasher, block, wanted);
        int result = all_zero(block, wanted) ? 0 : sv_fd_write_at(to, block, wanted, to_at + done);
        if (result < 0)
            return result;
    }
    *hash = sv_hasher_finish(&hasher);
    return 0;
}

int sv_contents_restore(int kept, const sv_step *step, int fd)
{
    sv_hash hash;
    int result = sv_contents_copy(kept, step->kept_at, fd, 0, step->old.size, &hash);
    if (result < 0)
        return result == -ENODATA ? -EBADMSG : result;
    if (!sv_hash_equal(&hash, &step->old.hash))
        return -EBADMSG;
    return ftruncate(fd, (off_t)step->old.size) < 0 ? -errno : 0;
}

/* Returns NULL with errno set. */
static char *read_attribute(int fd, const char *name)
{
    char value[XATTR_SIZE_MAX];
    ssize_t size = fgetxattr(fd, name, value, sizeof value);
    return size < 0 ? NULL : sv_text_to_hex(value, (size_t)size);
}

static bool carried_over(const char *name)
{
    for (size_t i = 0; i < SV_COUNT(bound_to_contents); i++)
        if (strcmp(name, bound_to_contents[i]) == 0)
            return false;
    return true;
}

int sv_attributes_read(int fd, sv_buf *out)
{
    char names[XATTR_LIST_MAX];
    ssize_t size = flistxattr(fd, NULL, 0);
    if (size > 0)
        size = flistxattr(fd, names, sizeof names);
    if (size <= 0)
        return size == 0 || errno == ENOTSUP ? 0 : -errno;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (!carried_over(name))
            continue;
        SV_AUTO_FREE char *hex = read_attribute(fd, name);
        if (!hex && errno != ENODATA)
            return -errno;
        if (hex)
            sv_buf_printf(out, "%s%c%s%c", name, 0, hex, 0);
    }
    return 0;
}

static int write_attribute(int fd, const char *name, const char *hex)
{
    /* A security label is usually inherited already, and setting one may be forbidden. */
    SV_AUTO_FREE char *present = read_attribute(fd, name);
    if (present && strcmp(present, hex) == 0)
        return 0;
    unsigned char value[XATTR_SIZE_MAX];
    size_t size = 0;
    if (sodium_hex2bin(value, sizeof value, hex, strlen(hex), NULL, &size, NULL) < 0)
        return -EINVAL;
    return fsetxattr(fd, name, value, size, 0) < 0 ? -errno : 0;
}

int sv_attributes_write(int fd, const sv_buf *attributes)
{
    const char *access_list = NULL;
    for (size_t at = 0; at < attributes->size;) {
        const char *name = attributes->data + at;
        const char *hex = name + strlen(name) + 1;
        at += strlen(name) + strlen(hex) + 2;
        int result = 0;
        if (strcmp(name, ACCESS_LIST) == 0)
            access_list = hex;
        else
            result = write_attribute(fd, name, hex);
        if (result < 0)
            return result;
    }
    /* Last, because it can take away the permission that the others need. */
    if (access_list)
        return write_attribute(fd, ACCESS_LIST, access_list);
    bool inherited = fgetxattr(fd, ACCESS_LIST, NULL, 0) > 0;
    return inherited && fremovexattr(fd, ACCESS_LIST) < 0 ? -errno : 0;
}
