/* Unattended jobs in a real jail without views, and the layout that goes with it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "jail/job.h"
#include "jail/policy.h"
#include "lib/file.h"

#define PATIENT_MS 60000
#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})

static void run(sv_job job, sv_job_result *result)
{
    sv_error err;
    SV_AUTO(sv_policy) policy = {0};
    job.timeout_ms = job.timeout_ms ? job.timeout_ms : PATIENT_MS;
    job.output_limit = job.output_limit ? job.output_limit : 1U << 20;
    assert_int_equal(sv_policy_start(&policy, "/no/project", "/no/state", &err), 0);
    if (job.exchange)
        sv_layout_add(&policy.layout, SV_PLACE_WRITE, SV_JOB_EXCHANGE, job.exchange);
    sv_layout_settle(&policy.layout);
    sv_jail_spec site = {.layout = &policy.layout, .directory = "/tmp"};
    if (sv_job_run(&site, policy.home_name, &job, result, &err) < 0)
        fail_msg("%s; %s", err.message, err.remedy);
}

static void streams_and_status_come_back(SV_UNUSED void **state)
{
    SV_AUTO(sv_job_result) apart = {0};
    SV_AUTO(sv_job_result) merged = {0};
    sv_job job = {.argv = SHELL("cat; echo b >&2; echo c; exit 3"), .input = "a", .input_size = 1};
    run(job, &apart);
    assert_int_equal(apart.ending, SV_JOB_EXITED);
    assert_int_equal(apart.exit_code, 3);
    assert_string_equal(sv_buf_text(&apart.output), "ac\n");
    assert_string_equal(sv_buf_text(&apart.errors), "b\n");
    job.merge_output = true;
    run(job, &merged);
    assert_string_equal(sv_buf_text(&merged.output), "ab\nc\n");
}

static void each_ending_is_told_apart(SV_UNUSED void **state)
{
    const struct {
        sv_job job;
        sv_job_ending ending;
        const char *output;
    } cases[] = {
        {{.argv = SHELL("exit 127")}, SV_JOB_EXITED, ""},
        {{.argv = (const char *const[]){"no-such-program", NULL}}, SV_JOB_NOT_FOUND, ""},
        {{.argv = SHELL("kill -KILL $$")}, SV_JOB_SIGNALLED, ""},
        {{.argv = SHELL("setsid sleep 1000 & wait"), .timeout_ms = 50}, SV_JOB_TIMED_OUT, ""},
        {{.argv = SHELL("kill -STOP $$"), .timeout_ms = 50}, SV_JOB_TIMED_OUT, ""},
        {{.argv = SHELL("yes"), .output_limit = 4}, SV_JOB_FLOODED, "y\ny\n"},
        {{.argv = SHELL("printf 12345"), .output_limit = 4}, SV_JOB_FLOODED, "1234"},
        {{.argv = SHELL("printf 1234"), .output_limit = 4}, SV_JOB_EXITED, "1234"},
        {{.argv = SHELL("setsid sleep 1000 & echo left")}, SV_JOB_EXITED, "left\n"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_job_result) result = {0};
        run(cases[i].job, &result);
        assert_int_equal(result.ending, cases[i].ending);
        assert_string_equal(sv_buf_text(&result.output), cases[i].output);
    }
}

/* The child spins until the kernel has charged it ten ticks, and nobody waits for it. */
static void cpu_time_counts_abandoned_children(SV_UNUSED void **state)
{
    SV_AUTO(sv_job_result) result = {0};
    run((sv_job){.argv = SHELL("mkfifo done; (sh -c 'ticks() { used=$((${14} + ${15})); }; used=0; "
                               "while [ $used -lt 10 ]; do read -r s </proc/$$/stat; ticks $s; "
                               "done; echo >done; exec sleep 1000' &); cat done")},
        &result);
    assert_int_equal(result.exit_code, 0);
    assert_in_range(result.cpu_ms, 9000 / sysconf(_SC_CLK_TCK), PATIENT_MS);
}

static void the_environment_is_minimal(SV_UNUSED void **state)
{
    SV_AUTO(sv_job_result) result = {0};
    setenv("TOKEN", "leaked", 1);
    setenv("PATH", ".:/usr/bin::bin:/bin", 1);
    run((sv_job){.argv = SHELL("echo $PATH $LANG $TOKEN; grep -s TOKEN /proc/1/environ"),
                 .env = (const char *const[]){"LANG=C", NULL}},
        &result);
    assert_string_equal(sv_buf_text(&result.output), "/usr/bin:/bin C\n");
}

static void the_exchange_directory_is_writable(SV_UNUSED void **state)
{
    char path[] = "/tmp/sv-job.XXXXXX";
    assert_non_null(mkdtemp(path));
    SV_AUTO(sv_job_result) result = {0};
    run((sv_job){.argv = SHELL("echo report >" SV_JOB_EXCHANGE "/f"), .exchange = path}, &result);
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY);
    sv_file_read(fd, "f", 100, &text);
    unlinkat(fd, "f", 0);
    rmdir(path);
    assert_string_equal(sv_buf_text(&text), "report\n");
}

static void a_view_leaves_out_what_it_cannot_cover(SV_UNUSED void **state)
{
    SV_AUTO(sv_layout) layout = {0};
    sv_layout_add(&layout, SV_PLACE_VIEW, "/tmp/h/app", "project");
    sv_layout_add(&layout, SV_PLACE_HIDDEN, "/tmp/h/app", NULL);
    sv_layout_add(&layout, SV_PLACE_HIDDEN, "/tmp/h/.ssh/agent", NULL);
    sv_layout_add(&layout, SV_PLACE_HIDDEN, "/tmp/h/.ssh", NULL);
    sv_layout_add(&layout, SV_PLACE_READ, "/tmp/h", "/tmp/h");
    sv_layout_add(&layout, SV_PLACE_VIEW, "/tmp/h", "home");
    sv_layout_add(&layout, SV_PLACE_READ, "/tmp/state/bin", "/tmp/state/bin");
    sv_layout_add(&layout, SV_PLACE_HIDDEN, "/tmp/state", NULL);
    sv_layout_add(&layout, SV_PLACE_SCRATCH, "/tmp", "");
    sv_layout_settle(&layout);
    assert_int_equal(layout.count, 3);
    assert_string_equal(layout.places[1].source, "home");
    assert_int_equal(layout.places[1].hidden.count, 2);
    assert_string_equal(layout.places[1].hidden.items[0], ".ssh");
    assert_string_equal(layout.places[1].hidden.items[1], "app");
    assert_string_equal(layout.places[2].source, "project");
    assert_int_equal(layout.places[2].hidden.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_and_status_come_back),
        cmocka_unit_test(each_ending_is_told_apart),
        cmocka_unit_test(cpu_time_counts_abandoned_children),
        cmocka_unit_test(the_environment_is_minimal),
        cmocka_unit_test(the_exchange_directory_is_writable),
        cmocka_unit_test(a_view_leaves_out_what_it_cannot_cover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
