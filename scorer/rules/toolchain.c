#include "scorer/rules/toolchain.h"

#include <string.h>

#include "lib/path.h"
#include "scorer/source/scan.h"

static char *find_above(const sv_study *study, const char *path, const char *name)
{
    SV_AUTO_FREE char *dir = sv_strdup(path);
    while (sv_path_go_up(dir)) {
        SV_AUTO_FREE char *place = sv_path_join(dir, name);
        struct stat st;
        if (sv_path_stat(study->input->base, place, &st) >= 0 && !S_ISREG(st.st_mode))
            return sv_format("./%s", place);
    }
    return NULL;
}

char *sv_toolchain_find_typescript(const sv_study *study, const char *path, SV_UNUSED bool after)
{
    return find_above(study, path, "node_modules/typescript");
}

char *sv_toolchain_find_venv(const sv_study *study, const char *path, SV_UNUSED bool after)
{
    return find_above(study, path, ".venv") ?: find_above(study, path, "venv");
}

char *sv_toolchain_find_edition(const sv_study *study, const char *path, bool after)
{
    static const char key[] = "^[ \\t]*(?:package\\.)?edition\\b(?:\\s*=\\s*[\"'](\\d{4}))?";
    SV_AUTO_FREE char *dir = sv_strdup(path);
    bool inherits = false;
    while (sv_path_go_up(dir)) {
        SV_AUTO_FREE char *manifest = sv_path_join(dir, "Cargo.toml");
        SV_AUTO(sv_buf) text = {0};
        if (!sv_study_read_file(study, manifest, after, &text))
            continue;
        SV_AUTO(sv_scan) scan = sv_scan_start(key, text.data, text.size);
        if (!sv_scan_next(&scan)) {
            if (!inherits && strstr(sv_buf_text(&text), "[package]"))
                return sv_strdup("2015");
            continue;
        }
        if (sv_scan_has(&scan, 1))
            return sv_scan_group(&scan, 1);
        inherits = true;
    }
    return sv_strdup("2021");
}
