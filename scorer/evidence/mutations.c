/* Lists of mutations, and what holds for them in every language. */
#include <string.h>

#include "scorer/evidence/mutate.h"
#include "scorer/source/scan.h"

#define MAX_SHOWN 40

/* The version of something else is behaviour. */
const char sv_release_number[] =
    "^[ \\t]*(?:(?:export|pub|static|const|var|let|#define) +)*"
    "(?!(?:\\w*_)?(?:MIN|MAX|MINIMUM|MAXIMUM|API|ABI|PROTOCOL|SCHEMA|FORMAT|TLS|SSL|HTTP|"
    "REQUIRED|SUPPORTED|DEFAULT|TARGET)_)"
    "(?:__version__|\\w*VERSION(?:_STR|_STRING)?|[Vv]ersion)(?:: *&?\\w+)? *=? *"
    "[\"']v?\\d+\\.\\d+[\\w.+-]*[\"'][,;]?[ \\t\\r]*(?:(?:#|//).*)?$|"
    "^#define +\\w*_VERSION_(?:MAJOR|MINOR|PATCH) +\\d+[ \\t\\r]*$";

bool sv_mutations_spare(const char *statement)
{
    SV_AUTO_FREE char *line = sv_memdup(statement, strcspn(statement, "\n"));
    if (sv_scan_finds(sv_release_number, line))
        return true;
    return sv_scan_finds(
        "\\A\\s*(?:(?:(?:self|this)\\.)?_?(?i:log|logger|logging|slog)\\.(?i:trace|debug|info|warn|"
        "error|exception|print)|console\\.(?:debug|warn|error)\\b|(?:log::|tracing::)?(?:trace|"
        "debug|"
        "info|warn|error|eprintln|debug_assert\\w*|unreachable)!|debug\\(|perror\\(|fprintf\\("
        "stderr|"
        "(?:static_)?assert\\b|(?:\\w+_)?free\\(|\\(void\\) ?\\w+;|if TYPE_CHECKING|if __name__ ==|"
        "return (?:.*, )?(?:err\\s*$|errors\\.New\\(|fmt\\.Errorf\\())",
        statement);
}

void sv_mutations_interleave(sv_mutations *mutations, size_t first)
{
    size_t total = mutations->count;
    for (size_t i = 1; i < first && first < total; i++) {
        size_t chosen = i * (total - 1) / (first - 1);
        sv_mutation moved = mutations->items[chosen];
        memmove(mutations->items + i + 1, mutations->items + i, (chosen - i) * sizeof(moved));
        mutations->items[i] = moved;
    }
}

void sv_mutations_sample(sv_mutations *mutations, size_t count)
{
    size_t total = mutations->count;
    if (total <= count)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < total; i++) {
        if (kept < count && i == kept * (total - 1) / SV_MAX(count - 1, 1U))
            mutations->items[kept++] = mutations->items[i];
        else
            free(mutations->items[i].replacement);
    }
    mutations->count = kept;
}

void sv_mutations_free(sv_mutations *mutations)
{
    for (size_t i = 0; i < mutations->count; i++)
        free(mutations->items[i].replacement);
    free(mutations->items);
    *mutations = (sv_mutations){0};
}

void sv_mutation_apply(const sv_mutation *mutation, const char *text, sv_buf *out)
{
    sv_buf_add(out, text, mutation->offset);
    sv_buf_add_text(out, mutation->replacement);
    sv_buf_add_text(out, text + mutation->offset + mutation->size);
}

static char *shorten(const char *text, size_t size)
{
    size_t shown = SV_MIN(SV_MIN(size, strcspn(text, "\r\n")), (size_t)MAX_SHOWN);
    return sv_format("`%.*s%s`", (int)shown, text, shown < size ? "..." : "");
}

char *sv_mutation_describe(const sv_mutation *mutation, const char *text)
{
    SV_AUTO_FREE char *old = shorten(text + mutation->offset, mutation->size);
    if (!*mutation->replacement)
        return sv_format("%s is left out", old);
    SV_AUTO_FREE char *new = shorten(mutation->replacement, strlen(mutation->replacement));
    if (mutation->size == 0)
        return sv_format("%s is put in", new);
    return sv_format("%s becomes %s", old, new);
}
