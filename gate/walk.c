#include "gate/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>

#include "gate/promotion/promotion.h"
#include "lib/file.h"
#include "lib/path.h"

#define MAX_THREADS 4

typedef struct {
    sv_walked *dir;
    int depth;
} task;

typedef struct {
    const sv_project *project;
    pthread_mutex_t lock; /* over all the rest */
    pthread_cond_t news;
    sv_ignore *ignore;
    task *tasks;
    size_t count;
    size_t taken;
    size_t done;
    bool failed;
    sv_error *err;
} crew;

static bool passed_over(int result)
{
    return result == -ENOENT || result == -EACCES || result == -ENOTDIR || result == -ELOOP;
}

static int identify(int dir, const char *name, sv_identity *out)
{
    struct stat st;
    if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
        return passed_over(-errno) ? 0 : -errno;
    *out = (sv_identity){
        .mode = st.st_mode,
        .ino = st.st_ino,
        .size = (uint64_t)st.st_size,
        .times = {st.st_mtim.tv_sec, st.st_mtim.tv_nsec, st.st_ctim.tv_sec, st.st_ctim.tv_nsec},
    };
    return 0;
}

static void collect_name(void *names, const char *name, SV_UNUSED unsigned type)
{
    if (!sv_promotion_is_temporary(name))
        sv_strings_add(names, name);
}

static int list(int root, const task *job)
{
    sv_walked *dir = job->dir;
    SV_AUTO(sv_strings) names = {0};
    if (job->depth > SV_PATH_MAX_DEPTH)
        return -ENAMETOOLONG;
    SV_AUTO_CLOSE int fd = sv_path_open(root, dir->path, O_RDONLY | O_DIRECTORY, 0);
    int result = fd < 0 ? fd : sv_dir_read(fd, collect_name, &names);
    if (result < 0)
        return passed_over(result) ? 0 : result;
    sv_strings_sort(&names);
    dir->entries = sv_realloc(NULL, names.count + 1, sizeof *dir->entries);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        sv_walked *entry = &dir->entries[dir->count++];
        *entry = (sv_walked){.path = sv_path_join(dir->path, names.items[i])};
        result = identify(fd, names.items[i], &entry->identity);
    }
    return result;
}

static int add_directories(crew *all, const task *job)
{
    for (size_t i = 0; i < job->dir->count; i++) {
        sv_walked *entry = &job->dir->entries[i];
        sv_stays why;
        if (!S_ISDIR(entry->identity.mode))
            continue;
        if (sv_ignore_check(all->ignore, entry->path, S_IFDIR, &why, all->err) < 0)
            return -1;
        entry->stays = why != SV_STAYS_NOT;
        if (!entry->stays)
            *SV_APPEND(all->tasks, all->count) = (task){entry, job->depth + 1};
    }
    return 0;
}

static int conclude(crew *all, const task *job, int result)
{
    if (result == -ENAMETOOLONG) {
        sv_error_set(all->err, SV_EXIT_NO,
                     "the real tree has directories over the limit of %d deep: %.100s...",
                     SV_PATH_MAX_DEPTH, job->dir->path);
        return sv_error_remedy(all->err, "remove them, or name them in .gitignore");
    }
    if (result < 0)
        return sv_error_errno(all->err, result, "cannot walk %s", all->project->path);
    return add_directories(all, job);
}

static void *work(void *context)
{
    crew *all = context;
    pthread_mutex_lock(&all->lock);
    while (!all->failed && all->done < all->count) {
        if (all->taken == all->count) {
            pthread_cond_wait(&all->news, &all->lock);
            continue;
        }
        task job = all->tasks[all->taken++];
        pthread_mutex_unlock(&all->lock);
        int result = list(all->project->fd, &job);
        pthread_mutex_lock(&all->lock);
        all->failed = all->failed || conclude(all, &job, result) < 0;
        all->done++;
        pthread_cond_broadcast(&all->news);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

static size_t count_helpers(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        return MAX_THREADS - 1;
    return (size_t)SV_MIN(CPU_COUNT(&cpus), MAX_THREADS) - 1;
}

int sv_walk_project(const sv_project *project, sv_ignore *ignore, sv_walked *root, sv_error *err)
{
    *root = (sv_walked){.path = sv_strdup("")};
    crew all = {
        .project = project,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .news = PTHREAD_COND_INITIALIZER,
        .ignore = ignore,
        .err = err,
    };
    int result = identify(project->fd, "", &root->identity);
    if (result < 0)
        return sv_error_errno(err, result, "cannot walk %s", project->path);
    *SV_APPEND(all.tasks, all.count) = (task){root, 0};

    pthread_t helpers[MAX_THREADS];
    size_t wanted = count_helpers();
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, &all) == 0)
        started++;
    work(&all);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(all.tasks);
    return all.failed ? -1 : 0;
}

void sv_walked_free(sv_walked *root)
{
    for (size_t i = 0; i < root->count; i++)
        sv_walked_free(&root->entries[i]);
    free(root->entries);
    free(root->path);
    *root = (sv_walked){0};
}
