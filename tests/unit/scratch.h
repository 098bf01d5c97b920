/* cmocka, and a scratch directory for each test. */
#pragma once

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "lib/file.h"
#include "lib/path.h"

static char scratch_path[64];
static int scratch = -1;

static inline int scratch_setup(SV_UNUSED void **state)
{
    snprintf(scratch_path, sizeof scratch_path, "/tmp/sv-unit.XXXXXX");
    scratch = mkdtemp(scratch_path) ? open(scratch_path, O_RDONLY | O_DIRECTORY) : -1;
    return SV_MIN(scratch, 0);
}

static inline int scratch_teardown(SV_UNUSED void **state)
{
    SV_AUTO_CLOSE int tmp = open("/tmp", O_RDONLY | O_DIRECTORY);
    sv_fd_close(&scratch);
    return sv_dir_remove(tmp, sv_path_name(scratch_path));
}

static inline void scratch_write(const char *path, const char *text)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    assert_int_equal(sv_path_make_dirs(scratch, parent, 0755), 0);
    assert_int_equal(sv_file_replace(scratch, path, text, strlen(text), 0644, SV_FILE_ATOMIC), 0);
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)
