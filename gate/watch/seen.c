#include "gate/watch/seen.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "gate/repository.h"
#include "lib/config.h"
#include "lib/file.h"
#include "lib/user.h"
#include "scorer/memory/memory.h"

#define SEEN "gate-seen"

static void add_file(sv_hasher *hasher, int dir, const char *path)
{
    struct stat st;
    sv_hash contents = {0};
    SV_AUTO_CLOSE int fd = path ? openat(dir, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode))
        (void)sv_hash_fd(fd, &contents);
    sv_hasher_add(hasher, contents.bytes, SV_HASH_SIZE);
}

sv_hash sv_seen_policy(const sv_project *project)
{
    int64_t since;
    SV_AUTO_FREE char *branch = sv_git_real_branch(project, &since);
    SV_AUTO_FREE char *users = sv_user_config_path();
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, PACKAGE_STRING);
    sv_hasher_add_text(&hasher, branch ?: "");
    add_file(&hasher, project->fd, SV_CONFIG_PATH);
    add_file(&hasher, project->fd, SV_MEMORY_PATH);
    add_file(&hasher, AT_FDCWD, users);
    return sv_hasher_finish(&hasher);
}

sv_hash sv_seen_key(const sv_hash *policy, const sv_candidate *candidate)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, "sentvibe seen 1");
    sv_hasher_add(&hasher, policy->bytes, SV_HASH_SIZE);
    sv_hasher_add(&hasher, candidate->hash.bytes, SV_HASH_SIZE);
    return sv_hasher_finish(&hasher);
}

bool sv_seen_is_lasting(const sv_verdict *verdict)
{
    return verdict->outcome == SV_OUTCOME_CONFLICT ||
           (verdict->outcome == SV_OUTCOME_HELD &&
            (!verdict->auto_promote || verdict->report.score < verdict->threshold));
}

bool sv_seen_has(const sv_sandbox *sandbox, const sv_hash *key)
{
    SV_AUTO(sv_buf) text = {0};
    return sv_file_read(sandbox->fd, SEEN, sizeof(sv_hash_text), &text) == 0 &&
           strcmp(sv_buf_text(&text), sv_hash_format(key).text) == 0;
}

bool sv_seen_mark(const sv_sandbox *sandbox, const sv_hash *key)
{
    sv_hash_text hex = sv_hash_format(key);
    return sv_file_replace(sandbox->fd, SEEN, hex.text, strlen(hex.text), 0600, SV_FILE_ATOMIC) ==
           0;
}

void sv_seen_clear(const sv_sandbox *sandbox)
{
    unlinkat(sandbox->fd, SEEN, 0);
}
