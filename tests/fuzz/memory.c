/* What a project remembers, and the cache of its runs. */
#include "gate/repository.h"
#include "scorer/cache/runs.h"
#include "scorer/cache/store.h"
#include "scorer/memory/search.h"
#include "scorer/rules/rules.h"
#include "tests/fuzz/fuzz.h"

static size_t count_decisions(int project)
{
    sv_error err;
    SV_AUTO(sv_memory) memory = {0};
    require(sv_memory_load(project, &memory, &err) == 0, err.message);
    return memory.count;
}

/* The memory file, which is then added to and removed from in place. */
static bool run_decisions(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO_CLOSE int project = fresh_dir("project");
    SV_AUTO(sv_memory) memory = {0};
    put_file(project, SV_MEMORY_PATH, in->data, in->size);
    if (sv_memory_load(project, &memory, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    int id = 0;
    SV_AUTO_FREE char *text = sv_strdup(sv_hash_format(&(sv_hash){{1}}).text);
    require(sv_memory_add(project, text, "a\"b", NULL, NULL, &id, &err) == 0, err.message);
    require(count_decisions(project) == memory.count + 1, "adding keeps the others");
    require(sv_memory_remove(project, id, &err) == 0, err.message);
    require(count_decisions(project) == memory.count, "and so does removing");
    if (memory.count) {
        id = memory.items[in->size % memory.count].id;
        require(sv_memory_remove(project, id, &err) == 0, err.message);
        require(count_decisions(project) == memory.count - 1, "one of the person's can go too");
    }
    return true;
}

/* Parts: the project's history, a query, the lineage, and the time of the last refusal. */
static bool run_history(const fuzz_input *in)
{
    static const char text[] = "def total(prices):\n    return sum(prices)\n";
    sv_error err;
    SV_AUTO_CLOSE int project = fresh_dir("project");
    SV_AUTO_CLOSE int state = fresh_dir("state");
    SV_AUTO_FREE char *path = scratch_path("project");
    put_part(state, "memory/history.json", &in->parts[0]);
    put_part(state, "memory/lineage", &in->parts[2]);
    put_part(state, "memory/last-refusal", &in->parts[3]);
    (void)sv_history_last_refusal(state);
    SV_AUTO(sv_search) search = {0};
    if (sv_search_run(project, path, state, in->parts[1].data, &search, &err) < 0)
        return false;
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_search_to_json(&search, json);
    require_json(json);

    sv_score_file file = {.path = "cart.py",
                          .after = {S_IFREG | 0644, sizeof text - 1, text, {{0}}}};
    sv_score_input input = {.base = project,
                            .project_path = path,
                            .base_files = &(sv_strings){0},
                            .files = &file,
                            .file_count = 1,
                            .config = &(sv_config){0},
                            .intent = in->parts[1].data,
                            .project_state = state};
    SV_AUTO(sv_report) report = {0};
    require(sv_rules_check_source(&input, &report, &err) == 0, err.message);
    (void)sv_history_record_undo(state, 0, INT64_MAX, "no", &err);
    require(sv_history_record(state, SV_HISTORY_PROMOTED, &file, 1, NULL, NULL, &err) == 0,
            err.message);
    return search.count;
}

/* A repository with one empty commit, which lasts. */
static const char *repository(void)
{
    static char *path;
    if (path)
        return path;
    SV_AUTO_CLOSE int dir = fresh_dir("repository");
    git_repository *made = NULL;
    git_odb *objects = NULL;
    git_oid id;
    sv_error err;
    path = scratch_path("repository");
    put_file(dir, ".git/HEAD", "ref: refs/heads/a\n", strlen("ref: refs/heads/a\n"));
    put_file(dir, ".git/refs/keep", "", 0);
    put_file(dir, ".git/objects/keep", "", 0);
    require(sv_git_start(&err) == 0 && git_repository_open_ext(&made, path, 0, NULL) == 0 &&
                git_repository_odb(&objects, made) == 0 &&
                git_odb_write(&id, objects, "", 0, GIT_OBJECT_TREE) == 0,
            "the repository is made");
    SV_AUTO_FREE char *commit =
        sv_format("tree %s\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n\nAdd a total\n",
                  git_oid_tostr_s(&id));
    require(git_odb_write(&id, objects, commit, strlen(commit), GIT_OBJECT_COMMIT) == 0,
            "and its commit");
    put_file(dir, ".git/refs/heads/a", git_oid_tostr_s(&id), GIT_OID_HEXSZ);
    git_odb_free(objects);
    git_repository_free(made);
    return path;
}

static size_t search_commits(int state)
{
    sv_error err;
    SV_AUTO(sv_search) search = {0};
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    SV_AUTO_CLOSE int project = open(repository(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    require(sv_search_run(project, repository(), state, "total", &search, &err) == 0, err.message);
    sv_search_to_json(&search, json);
    require_json(json);
    return search.count;
}

/* The index of git's log. */
static bool run_commits(const fuzz_input *in)
{
    SV_AUTO_CLOSE int state = fresh_dir("state");
    put_file(state, "cache/commits", in->data, in->size);
    return search_commits(state);
}

static void seed_commits(sv_buf *out)
{
    SV_AUTO_CLOSE int state = fresh_dir("state");
    require(search_commits(state) == 1 && sv_file_read(state, "cache/commits", 1U << 20, out) == 0,
            "the index is made");
}

static const sv_hash key = {{1}};

/* An entry of the cache, to which the store adds its checksum. */
static bool run_cache(const fuzz_input *in)
{
    SV_AUTO_CLOSE int state = fresh_dir("state");
    SV_AUTO_CLOSE int box = fresh_dir("box");
    require(mkdirat(box, "exchange", 0700) == 0, "the exchange is made");
    SV_AUTO_CLOSE int exchange = sv_path_open(box, "exchange", O_RDONLY | O_DIRECTORY, 0);
    SV_AUTO(sv_buf) entry = {0};
    SV_AUTO(sv_job_result) job = {0};
    SV_AUTO(sv_strings) names = {0};
    sv_buf_add(&entry, in->data, in->size);
    sv_store_put(state, &key, &entry);
    bool recalled =
        sv_runs_recall(&(sv_score_input){.project_state = state}, &key, INT_MAX, exchange, &job);
    require(sv_dir_list(box, "", &names) == 0 && names.count == 1, "files stay in the exchange");
    return recalled;
}

static void seed_cache(sv_buf *out)
{
    SV_AUTO_CLOSE int state = fresh_dir("state");
    SV_AUTO_CLOSE int exchange = fresh_dir("exchange");
    SV_AUTO(sv_outcome) outcome = {.text = sv_strdup("ok 1 - total\n")};
    sv_score_input input = {.project_state = state};
    sv_runs runs = {0};
    put_file(exchange, "junit.xml", "<testsuite/>", strlen("<testsuite/>"));
    sv_runs_note(&runs, &input, &key, true, exchange, &outcome);
    require(sv_store_get(state, &key, out), "the run is kept");
    sv_runs_finish(&runs, &input);
}

const fuzz_target fuzz_memory[] = {
    {"decisions", run_decisions, NULL},
    {"history", run_history, NULL},
    {"commits", run_commits, seed_commits},
    {"cache", run_cache, seed_cache},
    {0},
};
