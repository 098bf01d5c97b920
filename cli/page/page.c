#include "cli/page/page.h"

#include <string.h>

const sv_page_file *sv_page_find(const char *path)
{
    for (size_t i = 0; i < sv_page_file_count; i++) {
        if (strcmp(sv_page_files[i].path, path) == 0)
            return &sv_page_files[i];
    }
    return NULL;
}
