/* The strict jail's contract, and the corners of its limits. Every hog here has a bound of its own.
 * tests/strict.bats has the plain cases, through `sentvibe exec`. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "jail/strict/strict.h"
#include "lib/file.h"
#include "lib/path.h"

#define MIB (1U << 20)
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SHELL(...) LIST("/bin/sh", "-c", __VA_ARGS__)
#define PYTHON(script) LIST("/usr/bin/python3", "-ISc", "import mmap, os, time\n" script)

static int try_run(sv_strict_job job, sv_strict_result *result, sv_error *err)
{
    job.env = LIST("PATH=/usr/bin:/bin");
    job.limits = (sv_strict_limits){
        .time_ms = 60000,
        .memory = 24 * MIB,
        .output = 1000,
        .stack = 256U << 10,
        .processes = 8,
        .scratch = MIB,
    };
    return sv_strict_run(&job, result, err);
}

static void run(sv_strict_job job, sv_strict_result *result)
{
    sv_error err;
    if (try_run(job, result, &err) < 0)
        fail_msg("%s; %s", err.message, err.remedy);
}

static void files_and_streams_go_in_and_come_back(SV_UNUSED void **state)
{
    SV_AUTO_FREE char *large = sv_alloc(2 * MIB);
    const sv_strict_file files[] = {{"large", large, 2 * MIB, 0600}, {"word", "b", 1, 0600}};
    SV_AUTO(sv_strict_result) result = {0};
    run((sv_strict_job){.argv = SHELL("cat /dev/stdin; cat word >/dev/stderr;"
                                      "head -c 1048576 large >copy; exit 3"),
                        .files = files,
                        .file_count = SV_COUNT(files),
                        .input = "a",
                        .input_size = 1,
                        .collect = "copy"},
        &result);
    assert_int_equal(result.ending, SV_STRICT_EXITED);
    assert_int_equal(result.exit_code, 3);
    assert_string_equal(sv_buf_text(&result.output), "a");
    assert_string_equal(sv_buf_text(&result.errors), "b");
    assert_int_equal(result.collected.size, MIB);
}

static void only_a_regular_file_is_collected(SV_UNUSED void **state)
{
    static const char *const scripts[] = {"ln -s /proc/self/cmdline out", "mkfifo out", ":"};
    for (size_t i = 0; i < SV_COUNT(scripts); i++) {
        SV_AUTO(sv_strict_result) result = {0};
        run((sv_strict_job){.argv = SHELL(scripts[i]), .collect = "out"}, &result);
        assert_int_equal(result.exit_code, 0);
        assert_int_equal(result.collected.size, 0);
    }
}

static void a_missing_program_is_the_jails_error(SV_UNUSED void **state)
{
    sv_error err;
    SV_AUTO(sv_strict_result) result = {0};
    assert_int_equal(try_run((sv_strict_job){.argv = LIST("/no/such")}, &result, &err), -1);
    assert_non_null(strstr(err.message, "cannot execute /no/such"));
}

#define NAP "\ntime.sleep(30)"

static void limits_bind_exactly_what_they_should(SV_UNUSED void **state)
{
    const struct {
        const char *name;
        sv_strict_ending ending;
        const char *const *argv;
    } cases[] = {
        {"output at the limit", SV_STRICT_EXITED, SHELL("printf %600s; printf %400s >&2")},
        {"output over it", SV_STRICT_FLOODED, SHELL("printf %600s; printf %401s >&2")},
        {"a signal", SV_STRICT_SIGNALLED, SHELL("kill -TERM $$")},
        {"signals to the warden", SV_STRICT_EXITED, SHELL("kill -KILL 1; kill -STOP 1; kill 1")},
        {"a suspended child", SV_STRICT_EXITED,
         SHELL("sh -c 'kill -STOP $$; touch f' & until grep -qi '^State:.t' /proc/$!/status; do :;"
               "done; sleep 0.05; test ! -e f || exit; until test -e f; do kill -CONT $! || :; "
               "done")},
        {"processes at the limit", SV_STRICT_EXITED, SHELL("for i in `seq 7`; do sleep 30 & done")},
        {"processes over it", SV_STRICT_TOO_MANY_PROCESSES,
         SHELL("for i in `seq 8`; do sleep 30 & done")},
        {"processes in turn", SV_STRICT_EXITED, SHELL("for i in `seq 40`; do (:); done")},
        {"zombies", SV_STRICT_TOO_MANY_PROCESSES,
         PYTHON("for i in range(20): os.waitid(os.P_PID, os.fork() or os._exit(0),"
                " os.WEXITED | os.WNOWAIT)")},
        {"threads", SV_STRICT_TOO_MANY_PROCESSES,
         PYTHON("import _thread\nfor i in range(20): _thread.start_new(time.sleep, (30,))")},
        {"scratch bytes", SV_STRICT_SCRATCH_FULL,
         SHELL("head -c 600000 /dev/zero | tee a >/dev/shm/b")},
        {"scratch files", SV_STRICT_SCRATCH_FULL, SHELL("seq 5000 | xargs touch 2>/dev/null")},
        {"a spike of memory", SV_STRICT_OUT_OF_MEMORY, PYTHON("b'x' * (25 << 20); os._exit(0)")},
        {"memory of several", SV_STRICT_OUT_OF_MEMORY,
         PYTHON("os.fork(); os.fork(); b = b'x' * (8 << 20)" NAP)},
        {"memory that forks share", SV_STRICT_EXITED,
         PYTHON("b = b'x' * (12 << 20); os.fork(); os.fork(); time.sleep(0.1)")},
        {"memory that a vfork borrows", SV_STRICT_EXITED,
         PYTHON("b = b'x' * (14 << 20); os.mkfifo('f'); os.system('(sleep 0.1; : >f) &')\n"
                "os.posix_spawn('/bin/true', ['true'], {},"
                " file_actions=[(os.POSIX_SPAWN_OPEN, 0, 'f', os.O_RDONLY, 0)])")},
        {"memory after the first thread has ended", SV_STRICT_OUT_OF_MEMORY,
         PYTHON("import _thread, ctypes\n"
                "def hog(): time.sleep(0.05); b = b'x' * (32 << 20); time.sleep(90)\n"
                "_thread.start_new(hog, ()); ctypes.CDLL(None).pthread_exit(0)")},
        {"shared pages that were dropped", SV_STRICT_OUT_OF_MEMORY,
         PYTHON("kept = [mmap.mmap(-1, 4 << 20) for i in range(8)]\n"
                "for m in kept: m.write(b'x' * len(m)); m.madvise(mmap.MADV_DONTNEED)" NAP)},
        {"shared mappings in turn", SV_STRICT_EXITED,
         PYTHON("for i in range(8):\n with mmap.mmap(-1, 8 << 20): time.sleep(0.01)")},
        {"epoll sets", SV_STRICT_OUT_OF_MEMORY,
         PYTHON("import select\nb = b'x' * (16 << 20); os.fork(); os.fork()\n"
                "sets = [select.epoll() for i in range(100)]\n"
                "for fd in [os.dup(1) for i in range(100)]: [s.register(fd) for s in sets]" NAP)},
        {"pipes", SV_STRICT_OUT_OF_MEMORY,
         PYTHON("os.fork(); os.fork()\n"
                "for i in range(120): os.write(os.pipe()[1], bytes(65536))" NAP)},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_strict_result) result = {0};
        run((sv_strict_job){.argv = cases[i].argv}, &result);
        if (result.ending != cases[i].ending ||
            (result.ending == SV_STRICT_EXITED && result.exit_code != 0))
            fail_msg("%s: ending %d, status %d, %d KiB: %s", cases[i].name, result.ending,
                     result.exit_code, (int)result.peak_kib, sv_buf_text(&result.errors));
    }
}

static void the_peak_is_the_programs_alone(SV_UNUSED void **state)
{
    SV_AUTO_FREE char *ballast = memset(sv_alloc(32 * MIB), 1, 32 * MIB);
    SV_AUTO(sv_strict_result) small = {0};
    SV_AUTO(sv_strict_result) brief = {0};
    run((sv_strict_job){.argv = LIST("/bin/true"), .input = ballast, .input_size = 1}, &small);
    run((sv_strict_job){.argv =
                            LIST("/bin/dd", "if=/dev/zero", "of=/dev/null", "bs=4M", "count=1")},
        &brief);
    assert_in_range(small.peak_kib, 1, 2048);
    assert_in_range(brief.peak_kib, 3584, 6144);
}

static void a_runtime_shows_alone_by_the_name_given(SV_UNUSED void **state)
{
    static const char script[] = "cd $0; touch f links/tool/f opt/f opt/project/f home/f"
                                 " home/cache/f; ls links/tool/; find home opt | sort";
    char top[] = "/var/tmp/sv-strict.XXXXXX";
    assert_non_null(mkdtemp(top));
    SV_AUTO_CLOSE int root = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    static const char *const directories[] = {
        "home/.tool/v1/bin", "home/.tool/v2", "home/cache", "opt/project/.git", "opt/lib", "links",
    };
    for (size_t i = 0; i < SV_COUNT(directories); i++)
        assert_int_equal(sv_path_make_dirs(root, directories[i], 0755), 0);
    assert_int_equal(symlinkat("../home/.tool/current", root, "links/tool"), 0);
    assert_int_equal(symlinkat("v1", root, "home/.tool/current"), 0);
    SV_AUTO_FREE char *home = sv_path_join(top, "home");
    SV_AUTO_FREE char *tool = sv_path_join(top, "links/tool");
    SV_AUTO_FREE char *opt = sv_path_join(top, "opt");
    SV_AUTO_FREE char *project = sv_path_join(top, "opt/project");
    SV_AUTO_FREE char *cache = sv_path_join(top, "home/cache");
    setenv("HOME", home, 1);
    assert_int_equal(chdir(project), 0);
    SV_AUTO(sv_strict_result) result = {0};
    run((sv_strict_job){.argv = SHELL(script, top),
                        .show = LIST(tool, opt, home, "/no/such"),
                        .cache = cache},
        &result);
    assert_int_equal(chdir("/"), 0);
    int cached = faccessat(root, "home/cache/f", F_OK, 0);
    SV_AUTO_CLOSE int above = open("/var/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    assert_int_equal(sv_dir_remove(above, sv_path_name(top)), 0);
    assert_int_equal(cached, 0);
    assert_string_equal(sv_buf_text(&result.output),
                        "bin\nhome\nhome/.tool\nhome/.tool/current\nhome/.tool/v1\n"
                        "home/.tool/v1/bin\nhome/cache\nhome/cache/f\nopt\nopt/lib\nopt/project\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_and_streams_go_in_and_come_back),
        cmocka_unit_test(only_a_regular_file_is_collected),
        cmocka_unit_test(a_missing_program_is_the_jails_error),
        cmocka_unit_test(limits_bind_exactly_what_they_should),
        cmocka_unit_test(the_peak_is_the_programs_alone),
        cmocka_unit_test(a_runtime_shows_alone_by_the_name_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
