/* One record of the journal, and its encoding. sentvibe-journal(5) specifies the format. */
#pragma once

#include <sys/stat.h>
#include <time.h>

#include "lib/buf.h"

#define SV_RECORD_MAX_SIZE (16U << 20)

/* The numbers are part of the format. */
typedef enum {
    SV_OP_BEGIN = 1,
    SV_OP_PIN = 2,
    SV_OP_CREATE = 3,
    SV_OP_MKDIR = 4,
    SV_OP_SYMLINK = 5,
    SV_OP_MKNOD = 6,
    SV_OP_LINK = 7,
    SV_OP_UNLINK = 8,
    SV_OP_RMDIR = 9,
    SV_OP_RENAME = 10,
    SV_OP_WRITE = 11,
    SV_OP_TRUNCATE = 12,
    SV_OP_PUNCH = 13,
    SV_OP_CHMOD = 14,
    SV_OP_CHOWN = 15,
    SV_OP_UTIMES = 16,
    SV_OP_BASE = 17,
    SV_OP_RELEASE = 18,
    SV_OP_DISCARD = 19,
    SV_OP_SYNC = 20,
    SV_OP_PRUNE = 21,
    /* Notes change nothing in the view. Their text is a JSON object. */
    SV_OP_DENIED = 32,
    SV_OP_RUN = 33,
    SV_OP_VERDICT = 34,
    SV_OP_PROMOTE = 35,
    SV_OP_UNDO = 36,
    SV_OP_REJECT = 37,
    SV_OP_REWIND = 38,
    SV_OP_RESOLVE = 39,
    SV_OP_SUBMIT = 40,
    SV_OP_ASK = 41,
    SV_OP_LIMIT,
} sv_op;

enum {
    SV_RECORD_BASE = 1 << 0,       /* unlink, rename: it removes a real file, described here */
    SV_RECORD_NO_CONTENT = 1 << 1, /* the real file's contents were not kept */
    SV_RECORD_EXCHANGE = 1 << 2,   /* rename: the two names swap */
    SV_RECORD_LANDED = 1 << 3,     /* base, release: the gate put this into the real tree */
    SV_RECORD_ALIAS = 1 << 4,      /* pin: another real name of the pinned file `node` */
};

/* A range of an object, and the XXH3 of its bytes. */
typedef struct {
    uint64_t object;
    uint64_t offset;
    uint64_t length;
    uint64_t checksum;
} sv_data;

/* A field that an operation does not use is 0 or NULL. A node's id is the sequence number of the
 * record that made it. Strings are borrowed. */
typedef struct {
    uint64_t seq;
    uint64_t op;
    uint64_t flags;
    int64_t time; /* nanoseconds since the epoch */
    uint64_t pid;
    const char *command;

    uint64_t node;
    uint64_t parent;
    const char *name;
    uint64_t to_parent;
    const char *to_name;
    const char *path; /* for records that name a path and not a node */
    const char *text; /* a symlink's target, or a note */

    uint64_t offset;
    uint64_t size;
    sv_data data;

    uint64_t mode;
    uint64_t uid;
    uint64_t gid;
    uint64_t rdev;
    uint64_t ino;
    uint64_t shown_ino; /* the number in the view, where it is not ino */
    uint64_t links;     /* a pinned file's names outside the project */
    struct timespec atime;
    struct timespec mtime;
    struct timespec ctime;
} sv_record;

/* The name that `log` shows, or NULL for an unknown number. */
const char *sv_op_name(uint64_t op);
/* 0 for an unknown name. */
sv_op sv_op_parse(const char *name);
bool sv_op_is_note(uint64_t op);
/* The one that makes a file of this type. */
sv_op sv_op_that_makes(mode_t mode);

bool sv_range_fits_file(uint64_t offset, uint64_t length);

/* Whether `data` names bytes that this record added to the objects. */
bool sv_record_has_data(const sv_record *record);
/* Copies a real file's identity and attributes into a record. */
void sv_record_set_stat(sv_record *record, const struct stat *st);

/* Appends the encoded record. */
void sv_record_encode(const sv_record *record, sv_buf *out);
/* The encoded size that the first four bytes announce, or 0 if no record can have it. */
size_t sv_record_size(const void *bytes);
/* Checks and decodes one whole record. Its strings point into bytes. */
bool sv_record_decode(const void *bytes, size_t size, sv_record *record);
