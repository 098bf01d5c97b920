/* What jail/ reads: the machine's mounts, an agent's files and output, and snippets. */
#include <sys/mman.h>

#include "jail/agents/document.h"
#include "jail/agents/login.h"
#include "jail/aliases.h"
#include "jail/screen.h"
#include "jail/snippet/cases.h"
#include "jail/snippet/shim.h"
#include "jail/snippet/source.h"
#include "jail/snippet/trace.h"
#include "tests/fuzz/fuzz.h"

static bool run_mountinfo(const fuzz_input *in)
{
    SV_AUTO(sv_mounts) mounts = {0};
    SV_AUTO(sv_strings) names = {0};
    char *rest = in->parts[0].data;
    for (char *line; (line = strsep(&rest, "\n"));)
        sv_mounts_add_line(&mounts, line);
    sv_aliases_list_deep(&mounts, "/home/ann/shop", &names);
    require(sv_strings_contain(&names, "/home/ann/shop"), "a path is one of its own names");
    return names.count > 1;
}

static void require_lossless(const cJSON *document)
{
    SV_AUTO_FREE char *text = sv_document_print(document);
    SV_AUTO_JSON cJSON *again = sv_document_parse(&(sv_buf){.data = text, .size = strlen(text)});
    require(again, "what is written can be read");
    SV_AUTO_FREE char *twice = sv_document_print(again);
    require(strcmp(text, twice) == 0, "and is written alike");
}

static bool carry(const sv_login_shape *shapes, const cJSON *real, const cJSON *copy,
                  const cJSON *seen)
{
    SV_AUTO_JSON cJSON *updated = cJSON_Duplicate(real, true);
    SV_AUTO_JSON cJSON *inner = cJSON_Duplicate(copy, true);
    bool carried = sv_login_carry_out(shapes, copy, seen, updated).carried;
    for (const cJSON *member = real->child; member; member = member->next)
        require(cJSON_GetObjectItemCaseSensitive(updated, member->string),
                "the real file loses no field");
    require(cJSON_GetObjectItemCaseSensitive(real, "apiKeyHelper") ||
                !cJSON_GetObjectItemCaseSensitive(updated, "apiKeyHelper"),
            "no command is carried out");
    sv_login_withdraw(shapes, updated, seen, inner);
    sv_login_conceal(shapes, updated, inner);
    sv_login_carry_in(shapes, updated, inner);
    if (carried)
        require_lossless(updated);
    return carried;
}

/* Parts: the real file, the jail's copy, and the real file as it was last seen. */
static bool run_logins(const fuzz_input *in)
{
    SV_AUTO_JSON cJSON *real = sv_document_parse(&in->parts[0]);
    SV_AUTO_JSON cJSON *copy = sv_document_parse(&in->parts[1]);
    SV_AUTO_JSON cJSON *seen = sv_document_parse(&in->parts[2]);
    bool carried = false;
    if (!real || !copy)
        return false;
    require_lossless(real);
    for (const sv_profile *profile = sv_profiles; profile->name; profile++)
        for (const sv_profile_file *file = profile->files; file->place.path; file++)
            carried |= carry(file->shapes, real, copy, seen);
    return carried;
}

/* A full-screen program's output. */
static bool run_screen(const fuzz_input *in)
{
    sv_screen whole = {0};
    sv_screen bytewise = {0};
    sv_screen_watch(&whole, in->data, in->size);
    for (size_t i = 0; i < in->size; i++)
        sv_screen_watch(&bytewise, in->data + i, 1);
    require(whole.changed == bytewise.changed && whole.keyboards == bytewise.keyboards,
            "where the output is cut makes no difference");
    bool changed = whole.changed;
    SV_AUTO(sv_buf) undo = {0};
    SV_AUTO_CLOSE int fd = memfd_create("terminal", MFD_CLOEXEC);
    sv_screen_undo(&whole, fd);
    require(lseek(fd, 0, SEEK_SET) == 0 && sv_fd_read_all(fd, SIZE_MAX, &undo) == 0, "it is read");
    bytewise.length = 0;
    sv_screen_watch(&bytewise, sv_buf_text(&undo), undo.size);
    require(!bytewise.changed, "every mode is undone");
    return changed;
}

/* Parts: test cases, and what a snippet printed. */
static bool run_cases(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO(sv_cases) cases = {0};
    if (sv_cases_parse("f", in->parts[0].data, in->parts[0].size, &cases, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    sv_case *item = &cases.items[0];
    sv_buf_add_text(&item->outcome.output, item->expected);
    require(!sv_cases_first_difference(item).line, "the expected output passes");
    sv_buf_resize(&item->outcome.output, 0);
    sv_buf_add(&item->outcome.output, in->parts[1].data, in->parts[1].size);
    (void)sv_cases_first_difference(item);
    SV_AUTO_JSON cJSON *json = sv_cases_json(&cases);
    require_json(json);
    return true;
}

/* The same bytes as a snippet, as its errors, and as a version manager's file. */
static bool run_snippet(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO(sv_buf) text = {0};
    bool decoded = sv_source_decode("f", in->data, in->size, &text, &err) == 0;
    require(!decoded || sv_text_is_utf8(sv_buf_text(&text), text.size), "a snippet is UTF-8");
    for (const sv_snippet_language *language = sv_snippet_languages; language->name; language++) {
        SV_AUTO(sv_buf) source = {0};
        SV_AUTO(sv_buf) errors = {0};
        sv_buf_add(&source, sv_buf_text(&text), text.size);
        require(sv_snippet_language_adapt(language, &source), "it has a dialect");
        sv_buf_add(&errors, in->data, in->size);
        sv_trace_tidy(language, &errors);
    }
    SV_AUTO_CLOSE int dir = fresh_dir("manager");
    SV_AUTO_FREE char *path = scratch_path("manager");
    put_file(dir, "versions", in->data, in->size);
    free(sv_shim_read_setting(path, "versions", "python"));
    return decoded;
}

const fuzz_target fuzz_jail[] = {
    {"mountinfo", run_mountinfo, NULL}, {"logins", run_logins, NULL},
    {"screen", run_screen, NULL},       {"cases", run_cases, NULL},
    {"snippet", run_snippet, NULL},     {0},
};
