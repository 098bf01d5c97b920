/* Throwaway views that stay mounted from one job to the next, on real mounts. */
#include "tests/unit/scratch.h"

#include "gate/session/workspace.h"

#define PUT(name, text)                                                                            \
    {                                                                                              \
        SV_EDIT_PUT, name, S_IFREG | 0644, text, .size = sizeof(text) - 1                          \
    }
#define LINK(name, target)                                                                         \
    {                                                                                              \
        SV_EDIT_PUT, name, S_IFLNK | 0777, target, .size = sizeof(target) - 1                      \
    }
#define REMOVE(name)                                                                               \
    {                                                                                              \
        SV_EDIT_PUT, name, .mode = 0                                                               \
    }

/* It also asks for names that may be missing, so that the kernel remembers that too. A time is
 * shown if it is the real tree's, since an edit's differs from one view to another. */
static const char survey[] =
    "find . -printf '%p %M %n %l\\n' -type f -printf '%p %s\\n' | sort;"
    "find . ! -newermt 2001-01-01 -printf '%p %T@\\n' | sort;"
    "for f in a new dir dir/b dir/new dir/deep/c made/d; do cat $f 2>&1; done; ls -A ~";

static sv_project project;
static sv_config config;
static sv_throwaway_site site;

static int set_up(void **state)
{
    static const char *const old[] = {"a", "dir/b", "dir/deep/c", "dir/deep", "dir", "."};
    assert_int_equal(scratch_setup(state), 0);
    scratch_write("project/a", "real\n");
    scratch_write("project/dir/b", "real\n");
    scratch_write("project/dir/deep/c", "real\n");
    scratch_write("home/own", "");
    assert_int_equal(mkdirat(scratch, "state", 0700), 0);
    SV_AUTO_FREE char *home = sv_path_join(scratch_path, "home");
    setenv("HOME", home, 1);
    project = (sv_project){.path = sv_path_join(scratch_path, "project"),
                           .fd = sv_path_open(scratch, "project", O_RDONLY | O_DIRECTORY, 0),
                           .state_root = sv_path_join(scratch_path, "state")};
    for (size_t i = 0; i < SV_COUNT(old); i++)
        assert_int_equal(utimensat(project.fd, old[i], (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    site =
        (sv_throwaway_site){.project = &project, .config = &config, .scratch = project.state_root};
    return 0;
}

static int tear_down(void **state)
{
    sv_throwaway_site_free(&site);
    close(project.fd);
    free(project.path);
    free(project.state_root);
    return scratch_teardown(state);
}

/* The output of a script in a view of its own. The edits end at one without a path. */
static char *run_at(sv_throwaway_site *where, const sv_edit *edits, const char *script)
{
    sv_error err = {0};
    sv_throwaway *view = NULL;
    SV_AUTO(sv_job_result) result = {0};
    SV_AUTO_FREE char *exchange = sv_path_join(scratch_path, "exchange");
    assert_int_equal(sv_dir_remove(scratch, "exchange"), 0);
    assert_int_equal(mkdirat(scratch, "exchange", 0700), 0);
    sv_job job = {.argv = (const char *const[]){"sh", "-c", script, NULL},
                  .timeout_ms = 60000,
                  .output_limit = 1U << 20,
                  .merge_output = true,
                  .exchange = exchange,
                  .recurs = true};
    size_t count = 0;
    while (edits && edits[count].path)
        count++;
    if (sv_throwaway_open(where, &view, &err) < 0 ||
        sv_throwaway_edit(view, edits, count, &err) < 0 ||
        sv_throwaway_run(where, view, &job, &result, &err) < 0)
        fail_msg("%s; %s", err.message, err.remedy);
    sv_throwaway_close(view);
    if (result.exit_code != 0)
        fail_msg("%s: %s", script, sv_buf_text(&result.output));
    return sv_strdup(sv_buf_text(&result.output));
}

static char *run_afresh(const sv_edit *edits, const char *script)
{
    SV_AUTO(sv_throwaway_site) own = {
        .project = &project, .config = &config, .scratch = site.scratch};
    return run_at(&own, edits, script);
}

static void assert_shows(const sv_edit *edits, const char *script, const char *wanted)
{
    SV_AUTO_FREE char *seen = run_at(&site, edits, script);
    assert_string_equal(seen, wanted);
}

/* Their names, which mkdtemp chose. That of an exchange directory in waiting comes first. */
static char *list_journals(void)
{
    SV_AUTO(sv_strings) names = {0};
    assert_int_equal(sv_dir_list(scratch, "state", &names), 0);
    assert_in_range(names.count, 2, 3);
    return sv_format("%s %s", names.items[names.count - 2], names.items[names.count - 1]);
}

static void a_reused_view_shows_what_a_new_one_would(SV_UNUSED void **state)
{
    static const sv_edit variants[][4] = {
        {{0}},
        {PUT("a", "same\n"), PUT("dir/deep/c", "longer than it was\n")},
        {PUT("a", "size\n"), PUT("new", ""), PUT("made/d", "d\n")},
        {REMOVE("a"), REMOVE("dir/deep"), PUT("dir/new", "n\n")},
        {PUT("dir", "a file now\n"), PUT("a/b", "a directory now\n")},
        {LINK("a", "dir/b"), LINK("made", "dir"), LINK("dir/deep", "..")},
    };
    SV_AUTO(sv_strings) wanted = {0};
    for (size_t i = 0; i < SV_COUNT(variants); i++)
        sv_strings_take(&wanted, run_afresh(variants[i], survey));
    assert_shows(NULL, survey, wanted.items[0]);
    SV_AUTO_FREE char *first = list_journals();
    for (size_t i = 0; i < SV_COUNT(variants); i++) {
        for (size_t j = i + 1; j < SV_COUNT(variants); j++) {
            assert_shows(variants[i], survey, wanted.items[i]);
            assert_shows(variants[j], survey, wanted.items[j]);
        }
    }
    assert_shows(NULL, survey, wanted.items[0]);
    SV_AUTO_FREE char *last = list_journals();
    assert_string_equal(first, last);
}

static void a_reused_view_follows_the_real_tree(SV_UNUSED void **state)
{
    assert_shows(NULL, "cat a dir/b; ! test -e dir/new", "real\nreal\n");
    scratch_write("project/a", "next\n");
    scratch_write("project/dir/new", "new\n");
    assert_int_equal(unlinkat(project.fd, "dir/b", 0), 0);
    assert_shows(NULL, "cat a dir/new; ! test -e dir/b", "next\nnew\n");
}

static void the_base_meets_nothing_that_a_candidate_left(SV_UNUSED void **state)
{
    static const sv_edit candidate[] = {PUT("a", "candidate\n"), {0}};
    static const char *const litter[] = {
        "echo x >>dir/b",
        "mv dir made",
        "touch dir/deep",
        "chmod 600 dir/b",
        "echo x >~/left",
        ("for d in /tmp /var/tmp /run /dev /dev/shm; do echo x >$d/left; done; ipcmk -Q;"
         "prlimit --pid 1 --nofile=20; flock dir/b setsid sleep 100 & sleep 0.1"),
    };
    SV_AUTO_FREE char *look = sv_format(
        "%s; ls /tmp/left /var/tmp/left /run/left /dev/left /dev/shm/left; ipcs -q; ulimit -n;"
        "echo $$ /proc/[0-9]*; flock -n dir/b true",
        survey);
    SV_AUTO_FREE char *wanted = run_afresh(NULL, look);
    for (size_t i = 0; i < SV_COUNT(litter); i++) {
        free(run_at(&site, candidate, litter[i]));
        assert_shows(NULL, look, wanted);
    }
}

static void each_job_has_its_own_exchange_directory(SV_UNUSED void **state)
{
    for (int i = 0; i < 5; i++) {
        SV_AUTO(sv_buf) left = {0};
        SV_AUTO_FREE char *number = sv_format("%d", i);
        SV_AUTO_FREE char *script = sv_format("cd " SV_JOB_EXCHANGE "; ls -A; printf %d >left", i);
        assert_shows(NULL, script, "");
        assert_int_equal(sv_file_read(scratch, "exchange/left", 10, &left), 0);
        assert_string_equal(sv_buf_text(&left), number);
    }
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reused_view_shows_what_a_new_one_would),
        TEST(a_reused_view_follows_the_real_tree),
        TEST(each_job_has_its_own_exchange_directory),
        TEST(the_base_meets_nothing_that_a_candidate_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
