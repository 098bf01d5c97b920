#include "cli/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "lib/clock.h"
#include "lib/text.h"

int sv_call_open_audited(sv_call *call, sv_error *err)
{
    if (sv_option_given(call, "key") || sv_option_given(call, "max-size"))
        return sv_usage_error(call, err, "--key and --max-size need a bundle");
    if (sv_call_open_existing(call, err) < 0)
        return -1;
    sv_call_try_recovery(call);
    return 0;
}

static int read_terms(const sv_call *call, sv_public_key *signer, sv_bundle_terms *terms,
                      sv_error *err)
{
    uint64_t mebibytes = 0;
    if (sv_option_number(call, "max-size", &mebibytes, err) < 0)
        return -1;
    if (!mebibytes && sv_option_given(call, "max-size"))
        return sv_usage_error(call, err, "--max-size must be at least 1");
    terms->max_size = SV_MIN(mebibytes, INT64_MAX / SV_BUNDLE_MIB) * SV_BUNDLE_MIB;
    if (!sv_option_given(call, "key"))
        return 0;
    SV_AUTO_FREE char *path = sv_call_host_path(call, sv_option_value(call, "key"));
    terms->signer = signer;
    return sv_public_key_read(path, signer, err);
}

static int open_file(const char *path, sv_error *err)
{
    struct stat st;
    SV_AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &st) < 0)
        sv_error_errno(err, errno, "cannot open the bundle %s", path);
    else if (!S_ISREG(st.st_mode))
        sv_error_set(err, SV_EXIT_USAGE, "the bundle %s is not a regular file", path);
    else
        return sv_fd_steal(&fd);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "name a file that `sentvibe export` wrote");
}

int sv_call_open_bundle(const sv_call *call, const char *typed, sv_bundle *bundle, sv_error *err)
{
    sv_public_key signer;
    sv_bundle_terms terms = {0};
    if (read_terms(call, &signer, &terms, err) < 0)
        return -1;
    SV_AUTO_FREE char *path = sv_call_host_path(call, typed);
    SV_AUTO_CLOSE int fd = open_file(path, err);
    if (fd < 0)
        return -1;
    return sv_bundle_open(fd, terms, bundle, err) < 0 ? sv_error_context(err, "%s", path) : 0;
}

cJSON *sv_call_bundle_json(const sv_call *call, const char *typed, const sv_manifest *manifest)
{
    SV_AUTO_FREE char *path = sv_call_host_path(call, typed);
    cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "bundle", path);
    if (!manifest)
        return json;
    sv_json_add_text(json, "projectName", manifest->project);
    sv_json_add_text(json, "sandbox", manifest->sandbox);
    sv_json_add_text(json, "exported", sv_time_format((int64_t)manifest->time).text);
    sv_json_add_text(json, "fingerprint", sv_public_key_fingerprint(&manifest->key).text);
    return json;
}

void sv_call_print_signer(const sv_call *call, const sv_manifest *manifest)
{
    sv_print_line(stdout, SV_PLAIN, "  signed by %s",
                  sv_public_key_fingerprint(&manifest->key).text);
    if (sv_option_given(call, "key"))
        sv_print_line(stdout, SV_PLAIN, "  which is the key in %s", sv_option_value(call, "key"));
    else
        sv_print_line(
            stdout, SV_WARN,
            "  anyone can sign: compare that with the signer's key, or pin it with --key");
}
