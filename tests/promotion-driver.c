/* Drives gate/promotion/ with no sandbox, so that every system call it makes is the promotion's.
 *
 *     promotion-driver [OPTION...] PROJECT OLD NEW    promotes the difference between two trees
 *     promotion-driver PROJECT                        recovers
 *
 *     -b COMMAND    runs between prepare and commit
 *     -s COMMAND    runs after the first swap, when all paths have had their first check
 *     -f COMMAND    runs after the commit point, before the old side is removed
 *     -a            aborts instead of committing
 *     -x order      sabotage: commits before swapping
 *     -x sync       sabotage: syncs nothing in the tree
 *
 * Standard output stands in for the journal. The hooks and the sabotage come in through the
 * linker's --wrap, so the product has no trace of them.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate/promotion/apply.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/table.h"

#define PAYLOAD "the-payload"

static struct {
    const char *between;
    const char *swapping;
    const char *finishing;
    const char *sabotage;
    bool abort;
} options = {.sabotage = ""};

static sv_project project;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "promotion-driver: failed: %s\n", what);
        exit(SV_EXIT_USAGE);
    }
}

static void run_once(const char **command)
{
    const char *argv[] = {"sh", "-c", SV_STEAL(*command), NULL};
    pid_t pid = 0;
    int status = 0;
    if (argv[2])
        require(posix_spawn(&pid, "/bin/sh", NULL, NULL, (char **)argv, environ) == 0 &&
                    waitpid(pid, &status, 0) == pid && status == 0,
                argv[2]);
}

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(renameat2);
WRAP(sv_apply_swap);
WRAP(sv_apply_finish);
WRAP(sv_flush_add);

int __wrap_renameat2(int from_dir, const char *from, int to_dir, const char *to, unsigned flags)
{
    int result = __real_renameat2(from_dir, from, to_dir, to, flags);
    if (result == 0)
        run_once(&options.swapping);
    return result;
}

int __wrap_sv_apply_swap(sv_apply *apply, sv_error *err)
{
    static const char before[] = "promotion/current/swapping";
    static const char after[] = "promotion/current/committed";
    bool early = strcmp(options.sabotage, "order") == 0;
    if (early)
        renameat(project.state_fd, before, project.state_fd, after);
    int result = __real_sv_apply_swap(apply, err);
    if (early)
        renameat(project.state_fd, after, project.state_fd, before);
    return result;
}

int __wrap_sv_apply_finish(sv_apply *apply, sv_error *err)
{
    run_once(&options.finishing);
    return __real_sv_apply_finish(apply, err);
}

int __wrap_sv_flush_add(sv_flush *flush, int fd)
{
    return strcmp(options.sabotage, "sync") == 0 ? 0 : __real_sv_flush_add(flush, fd);
}

typedef struct {
    int old;
    int new;
    sv_map paths;
    sv_strings targets;
    sv_plan_entry *entries;
    size_t count;
} difference;

static void difference_free(difference *diff)
{
    sv_fd_close(&diff->old);
    sv_fd_close(&diff->new);
    sv_map_free(&diff->paths);
    sv_strings_free(&diff->targets);
    free(diff->entries);
}

static int collect(void *paths, const sv_walk_entry *entry)
{
    sv_map_insert(paths, entry->path);
    return 0;
}

static sv_path_state look(int root, const char *path, bool hash, struct stat *st)
{
    *st = (struct stat){0};
    int result = sv_path_stat(root, path, st);
    require(result == 0 || result == -ENOENT, path);
    if (result < 0)
        return (sv_path_state){0};
    sv_path_state state = {.mode = st->st_mode, .hashed = hash && !S_ISDIR(st->st_mode)};
    require(!state.hashed || sv_spot_hash(root, path, st, &state.hash) == 0, path);
    return state;
}

static void compare(difference *diff, const char *path)
{
    struct stat st;
    sv_path_state old = look(diff->old, path, true, &st);
    sv_path_state new = look(diff->new, path, old.hashed, &st);
    bool same = old.hashed && new.hashed &&sv_hash_equal(&old.hash, &new.hash);
    bool linked = S_ISREG(new.mode) && st.st_nlink > 1;
    if (same && old.mode == new.mode && !linked)
        return;
    char *target = NULL;
    if (S_ISLNK(new.mode) && sv_path_read_link(diff->new, path, &target) == 0)
        sv_strings_take(&diff->targets, target);
    *SV_APPEND(diff->entries, diff->count) =
        (sv_plan_entry){.path = path,
                        .old = old,
                        .mode = new.mode,
                        .target = target,
                        .same_contents = same &&S_ISREG(old.mode) && S_ISREG(new.mode),
                        .link = linked ? st.st_ino : 0};
}

static int by_path(const void *a, const void *b)
{
    return sv_path_compare(((const sv_plan_entry *)a)->path, ((const sv_plan_entry *)b)->path);
}

static void find_difference(difference *diff)
{
    require(sv_dir_walk(diff->old, "", collect, &diff->paths) == 0 &&
                sv_dir_walk(diff->new, "", collect, &diff->paths) == 0,
            "reading the trees");
    sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&diff->paths, &at));)
        compare(diff, entry->key);
    if (diff->count)
        qsort(diff->entries, diff->count, sizeof *diff->entries, by_path);
}

static int fill(void *context, const sv_plan_entry *entry, int fd)
{
    const difference *diff = context;
    SV_AUTO(sv_buf) data = {0};
    int result = sv_file_read(diff->new, entry->path, SIZE_MAX, &data);
    return result < 0 ? result : sv_fd_write(fd, data.data, data.size);
}

static int journal(const sv_promotion_outcome *outcome, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    if (outcome->result != SV_PROMOTION_NONE)
        sv_buf_printf(&text, "%s %s\n",
                      outcome->result == SV_PROMOTION_COMPLETED ? "completed" : "rolled-back",
                      sv_buf_text(&outcome->payload));
    for (size_t i = 0; i < outcome->spared.count; i++)
        sv_buf_printf(&text, "spared %s\n", outcome->spared.items[i]);
    for (size_t i = 0; i < outcome->rescued.count; i++)
        sv_buf_printf(&text, "rescued %s\n", outcome->rescued.items[i]);
    int result = sv_fd_write(STDOUT_FILENO, text.data, text.size);
    return result < 0 ? sv_error_errno(err, result, "cannot journal") : 0;
}

static int promote(sv_promotion *promotion, char **trees, sv_promotion_outcome *outcome,
                   sv_error *err)
{
    SV_AUTO(difference) diff = {.old = open(trees[0], O_PATH | O_CLOEXEC),
                                .new = open(trees[1], O_PATH | O_CLOEXEC)};
    find_difference(&diff);
    sv_plan plan = {diff.entries, diff.count, fill, NULL, &diff, PAYLOAD, strlen(PAYLOAD)};
    if (sv_promotion_prepare(promotion, &plan, err) < 0)
        return -1;
    run_once(&options.between);
    if (options.abort)
        return sv_promotion_abort(promotion, err);
    return sv_promotion_commit(promotion, outcome, err);
}

static int drive(char **args, sv_error *err)
{
    SV_AUTO_PROMOTION sv_promotion *promotion = NULL;
    SV_AUTO(sv_promotion_outcome) outcome = {0};
    if (sv_project_open(args[0], &project, err) < 0)
        return -1;
    if (!args[1] && !sv_promotion_pending(&project))
        return 0;
    if (sv_promotion_open(&project, SV_PROMOTION_WAIT, &promotion, err) < 0)
        return -1;
    int result = args[1] ? promote(promotion, args + 1, &outcome, err)
                         : sv_promotion_recover(promotion, &outcome, err);
    if (journal(&outcome, err) < 0 || result < 0)
        return -1;
    return sv_promotion_acknowledge(promotion, err);
}

int main(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "ab:f:s:x:")) != -1;) {
        require(option != '?', "reading the options");
        if (option == 'a')
            options.abort = true;
        else if (option == 'x')
            options.sabotage = optarg;
        else
            *(option == 'b'   ? &options.between
              : option == 's' ? &options.swapping
                              : &options.finishing) = optarg;
    }
    require(argc - optind == 1 || argc - optind == 3, "counting the arguments");
    sv_error err = {0};
    int result = drive(argv + optind, &err);
    sv_project_free(&project);
    if (result < 0)
        fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
    return result < 0 ? (int)err.status : 0;
}
