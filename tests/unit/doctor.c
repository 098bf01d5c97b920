/* Telling causes apart, on machines that a test cannot set up; and trials that misbehave. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "gate/doctor/attempt.h"
#include "jail/obstacle.h"
#include "lib/mem.h"

#define PATIENT_MS 60000
#define PROFILE "contrib/apparmor/sentvibe"
#define UBUNTU .apparmor_restricts = true
#define DOCKER .container = true, .root = true

static const struct {
    sv_obstacle_facts facts;
    const char *remedy;
} causes[] = {
    {{.errnum = EPERM, UBUNTU, .label = "unprivileged_userns (enforce)"}, PROFILE},
    {{.errnum = EACCES, UBUNTU, .label = "unconfined"}, PROFILE},
    {{.errnum = EPERM, UBUNTU, .label = "sentvibe (unconfined)"}, "a chroot"},
    {{.errnum = EPERM, UBUNTU, .label = "unconfined", .root = true}, "a chroot"},
    {{.errnum = EPERM, UBUNTU, DOCKER, .filtered = true, .label = "docker-default (enforce)"},
     "the container's system-call filter"},
    {{.errnum = EACCES, UBUNTU, DOCKER, .label = "docker-default (enforce)"},
     "profile docker-default"},
    {{.errnum = EPERM, UBUNTU, DOCKER, .label = "unprivileged_userns (enforce)"}, PROFILE},
    {{.errnum = EPERM, DOCKER, .filtered = true, .proc_masked = true}, "parts of /proc"},
    {{.errnum = EPERM, .root_only = true}, "unprivileged_userns_clone=1"},
    {{.errnum = EPERM, .root_only = true, .root = true}, "a chroot"},
    {{.errnum = EPERM, .filtered = true}, "sandbox or service"},
    {{.errnum = ENOSPC, UBUNTU, .zero_limit = "net"}, "user.max_net_namespaces"},
    {{.errnum = ENOSPC, UBUNTU}, "raise the limits"},
    {{.errnum = ENOSYS, .old_kernel = true, .filtered = true}, "Linux 5.12"},
    {{.errnum = ENOSYS, .filtered = true}, "hides the call"},
    {{.errnum = EINVAL, UBUNTU}, "CONFIG_USER_NS"},
};

static void each_cause_has_its_remedy(SV_UNUSED void **state)
{
    for (size_t i = 0; i < SV_COUNT(causes); i++) {
        sv_error err = {0};
        sv_obstacle_advise(&causes[i].facts, &err);
        if (!strstr(err.remedy, causes[i].remedy))
            fail_msg("case %zu: '%s' lacks '%s'", i, err.remedy, causes[i].remedy);
    }
}

static void a_setting_is_not_blamed_for_another_fault(SV_UNUSED void **state)
{
    sv_error err = {0};
    sv_obstacle_advise(&(sv_obstacle_facts){.errnum = ENOMEM, UBUNTU}, &err);
    assert_string_equal(err.remedy, "");
}

static int hang(SV_UNUSED const char *dir, SV_UNUSED sv_error *err)
{
    return pause();
}

static int die(SV_UNUSED const char *dir, SV_UNUSED sv_error *err)
{
    return raise(SIGKILL);
}

static void a_trial_that_hangs_or_dies_has_failed(SV_UNUSED void **state)
{
    sv_error err;
    assert_int_equal(sv_attempt_make(hang, "/", 100, &err), -1);
    assert_string_equal(err.message, "no answer within 0.1 s");
    assert_int_equal(sv_attempt_make(die, "/", PATIENT_MS, &err), -1);
    assert_string_equal(err.message, "the trial's process died");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_has_its_remedy),
        cmocka_unit_test(a_setting_is_not_blamed_for_another_fault),
        cmocka_unit_test(a_trial_that_hangs_or_dies_has_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
