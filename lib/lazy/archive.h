/* The functions of libarchive that we use, bound on first use: see lazy.h. */
#pragma once

#include_next <archive.h>

#include <archive_entry.h>

#include "lib/lazy/lazy.h"

#define archive_entry_filetype(...) SV_LAZY(sv_libarchive, archive_entry_filetype)(__VA_ARGS__)
#define archive_entry_free(object) SV_LAZY_FREE(sv_libarchive, archive_entry_free, object)
#define archive_entry_hardlink(...) SV_LAZY(sv_libarchive, archive_entry_hardlink)(__VA_ARGS__)
#define archive_entry_new(...) SV_LAZY(sv_libarchive, archive_entry_new)(__VA_ARGS__)
#define archive_entry_pathname(...) SV_LAZY(sv_libarchive, archive_entry_pathname)(__VA_ARGS__)
#define archive_entry_set_mode(...) SV_LAZY(sv_libarchive, archive_entry_set_mode)(__VA_ARGS__)
#define archive_entry_set_mtime(...) SV_LAZY(sv_libarchive, archive_entry_set_mtime)(__VA_ARGS__)
#define archive_entry_set_pathname(...)                                                            \
    SV_LAZY(sv_libarchive, archive_entry_set_pathname)(__VA_ARGS__)
#define archive_entry_set_size(...) SV_LAZY(sv_libarchive, archive_entry_set_size)(__VA_ARGS__)
#define archive_entry_size(...) SV_LAZY(sv_libarchive, archive_entry_size)(__VA_ARGS__)
#define archive_entry_sparse_count(...)                                                            \
    SV_LAZY(sv_libarchive, archive_entry_sparse_count)(__VA_ARGS__)
#define archive_errno(...) SV_LAZY(sv_libarchive, archive_errno)(__VA_ARGS__)
#define archive_error_string(...) SV_LAZY(sv_libarchive, archive_error_string)(__VA_ARGS__)
#define archive_read_append_filter(...)                                                            \
    SV_LAZY(sv_libarchive, archive_read_append_filter)(__VA_ARGS__)
#define archive_read_data(...) SV_LAZY(sv_libarchive, archive_read_data)(__VA_ARGS__)
#define archive_read_data_block(...) SV_LAZY(sv_libarchive, archive_read_data_block)(__VA_ARGS__)
#define archive_read_free(object) SV_LAZY_FREE(sv_libarchive, archive_read_free, object)
#define archive_read_new(...) SV_LAZY(sv_libarchive, archive_read_new)(__VA_ARGS__)
#define archive_read_next_header(...) SV_LAZY(sv_libarchive, archive_read_next_header)(__VA_ARGS__)
#define archive_read_open(...) SV_LAZY(sv_libarchive, archive_read_open)(__VA_ARGS__)
#define archive_read_open_fd(...) SV_LAZY(sv_libarchive, archive_read_open_fd)(__VA_ARGS__)
#define archive_read_set_options(...) SV_LAZY(sv_libarchive, archive_read_set_options)(__VA_ARGS__)
#define archive_read_support_format_raw(...)                                                       \
    SV_LAZY(sv_libarchive, archive_read_support_format_raw)(__VA_ARGS__)
#define archive_read_support_format_tar(...)                                                       \
    SV_LAZY(sv_libarchive, archive_read_support_format_tar)(__VA_ARGS__)
#define archive_set_error(...) SV_LAZY(sv_libarchive, archive_set_error)(__VA_ARGS__)
#define archive_write_add_filter_zstd(...)                                                         \
    SV_LAZY(sv_libarchive, archive_write_add_filter_zstd)(__VA_ARGS__)
#define archive_write_close(...) SV_LAZY(sv_libarchive, archive_write_close)(__VA_ARGS__)
#define archive_write_data(...) SV_LAZY(sv_libarchive, archive_write_data)(__VA_ARGS__)
#define archive_write_free(object) SV_LAZY_FREE(sv_libarchive, archive_write_free, object)
#define archive_write_header(...) SV_LAZY(sv_libarchive, archive_write_header)(__VA_ARGS__)
#define archive_write_new(...) SV_LAZY(sv_libarchive, archive_write_new)(__VA_ARGS__)
#define archive_write_open_fd(...) SV_LAZY(sv_libarchive, archive_write_open_fd)(__VA_ARGS__)
#define archive_write_set_bytes_per_block(...)                                                     \
    SV_LAZY(sv_libarchive, archive_write_set_bytes_per_block)(__VA_ARGS__)
#define archive_write_set_format_pax_restricted(...)                                               \
    SV_LAZY(sv_libarchive, archive_write_set_format_pax_restricted)(__VA_ARGS__)
