#include "gate/proposal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "gate/examine.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"

static int propose(void *proposals, const sv_score_input *input, sv_error *err)
{
    return sv_proposals_make(input, proposals, err);
}

int sv_proposals_detect(const sv_project *project, sv_proposals *proposals, sv_error *err)
{
    return sv_base_examine(project, propose, proposals, err);
}

/* A kind with no command is left out, not null, so that it is found once the project has it. */
static void format_config(const sv_proposals *proposals, sv_buf *text)
{
    const char *separator = "";
    sv_buf_add_text(text, "{\n  \"checks\": {");
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        if (!proposals->kinds[kind].command)
            continue;
        SV_AUTO_JSON cJSON *command = sv_json_text(proposals->kinds[kind].command);
        SV_AUTO_FREE char *quoted = sv_json_print(command);
        sv_buf_printf(text, "%s\n    \"%s\": %s", separator, sv_check_names[kind], quoted);
        separator = ",";
    }
    sv_buf_add_text(text, *separator ? "\n  }\n}\n" : "}\n}\n");
}

/* Some filesystems lack the first way, and others the second. */
static int place(int directory, const char *from, const char *to)
{
    if (renameat2(directory, from, directory, to, RENAME_NOREPLACE) == 0)
        return 0;
    int result = errno == EINVAL && linkat(directory, from, directory, to, 0) == 0 ? 0 : -errno;
    unlinkat(directory, from, 0);
    return result;
}

static int create(int project, const sv_buf *text)
{
    SV_AUTO_FREE char *parent = sv_path_parent(SV_CONFIG_PATH);
    int result = sv_path_make_dirs(project, parent, 0777);
    if (result < 0)
        return result == -EEXIST ? -ENOTDIR : result;
    SV_AUTO_CLOSE int directory = sv_path_open(project, parent, O_RDONLY | O_DIRECTORY, 0);
    if (directory < 0)
        return directory;
    SV_AUTO_FREE char *draft = sv_format(".sentvibe-init-%d", (int)getpid());
    result = sv_file_replace(directory, draft, text->data, text->size, 0666, SV_FILE_DURABLE);
    return result < 0 ? result : place(directory, draft, sv_path_name(SV_CONFIG_PATH));
}

int sv_proposals_write(const sv_project *project, const sv_proposals *proposals, bool *written,
                       sv_error *err)
{
    struct stat st;
    SV_AUTO(sv_buf) text = {0};
    format_config(proposals, &text);
    int result =
        sv_path_stat(project->fd, SV_CONFIG_PATH, &st) == 0 ? -EEXIST : create(project->fd, &text);
    *written = result == 0;
    if (result == 0 || result == -EEXIST)
        return 0;
    sv_error_errno(err, result, "cannot write " SV_CONFIG_PATH);
    return sv_error_remedy(err, "make .sentvibe a directory that you can write to");
}
