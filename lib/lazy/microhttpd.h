/* The functions of libmicrohttpd that we use, bound on first use: see lazy.h. */
#pragma once

#include_next <microhttpd.h>

#include "lib/lazy/lazy.h"

#define MHD_add_response_header(...) SV_LAZY(sv_libmicrohttpd, MHD_add_response_header)(__VA_ARGS__)
#define MHD_create_response_from_buffer(...)                                                       \
    SV_LAZY(sv_libmicrohttpd, MHD_create_response_from_buffer)(__VA_ARGS__)
#define MHD_create_response_from_fd_at_offset64(...)                                               \
    SV_LAZY(sv_libmicrohttpd, MHD_create_response_from_fd_at_offset64)(__VA_ARGS__)
#define MHD_destroy_response(...) SV_LAZY(sv_libmicrohttpd, MHD_destroy_response)(__VA_ARGS__)
#define MHD_get_connection_info(...) SV_LAZY(sv_libmicrohttpd, MHD_get_connection_info)(__VA_ARGS__)
#define MHD_get_connection_values_n(...)                                                           \
    SV_LAZY(sv_libmicrohttpd, MHD_get_connection_values_n)(__VA_ARGS__)
#define MHD_get_daemon_info(...) SV_LAZY(sv_libmicrohttpd, MHD_get_daemon_info)(__VA_ARGS__)
#define MHD_get_timeout(...) SV_LAZY(sv_libmicrohttpd, MHD_get_timeout)(__VA_ARGS__)
#define MHD_lookup_connection_value(...)                                                           \
    SV_LAZY(sv_libmicrohttpd, MHD_lookup_connection_value)(__VA_ARGS__)
#define MHD_queue_response(...) SV_LAZY(sv_libmicrohttpd, MHD_queue_response)(__VA_ARGS__)
#define MHD_resume_connection(...) SV_LAZY(sv_libmicrohttpd, MHD_resume_connection)(__VA_ARGS__)
#define MHD_run(...) SV_LAZY(sv_libmicrohttpd, MHD_run)(__VA_ARGS__)
#define MHD_start_daemon(...) SV_LAZY(sv_libmicrohttpd, MHD_start_daemon)(__VA_ARGS__)
#define MHD_stop_daemon(...) SV_LAZY(sv_libmicrohttpd, MHD_stop_daemon)(__VA_ARGS__)
#define MHD_suspend_connection(...) SV_LAZY(sv_libmicrohttpd, MHD_suspend_connection)(__VA_ARGS__)
