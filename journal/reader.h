/* Streaming through a records file, in constant memory. */
#pragma once

#include "journal/record.h"

#define SV_RECORDS_FILE "records"
#define SV_RECORDS_VERSION 1
#define SV_RECORDS_HEADER_SIZE 16

/* The place just after the record `seq`. */
typedef struct {
    uint64_t seq;
    uint64_t offset;
} sv_position;

#define SV_POSITION_START ((sv_position){0, SV_RECORDS_HEADER_SIZE})

/* Set fd, which is borrowed, and position; leave the rest zero. */
typedef struct {
    int fd;
    sv_position position;
    const char *bytes; /* of the record last read */
    size_t size;
    sv_buf window;
    uint64_t window_offset;
} sv_reader;

/* Returns 1 with the next record, whose strings last until the next call; 0 at the end of the
 * file; -EBADMSG, without moving, at anything but the next record; or another negative errno. */
int sv_reader_next(sv_reader *reader, sv_record *record);
/* The same where a record has to be: anything else is damage. Returns 0 or -1. */
int sv_reader_expect(sv_reader *reader, sv_record *record, sv_error *err);
/* The place just before the record last read. */
sv_position sv_reader_before(const sv_reader *reader);
/* After -EBADMSG: the last record that a later sync marker says was durable, or 0. */
int sv_reader_synced_beyond(sv_reader *reader, uint64_t *seq);
void sv_reader_free(sv_reader *reader);

int sv_records_write_header(int fd);
/* Returns 1 for a header that this version reads, and 0 if none has been written yet. */
int sv_records_check_header(int fd, sv_error *err);

/* Fills in an SV_EXIT_NO error, with errnum EBADMSG, that names the record after `before`. */
int sv_records_damaged(sv_position before, const char *cause, sv_error *err);
