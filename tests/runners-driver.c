/* Usage: runners-driver EXCHANGE COMMAND
 *
 * Runs a test command once, unjailed, as the gate would have rewritten it, and prints what the
 * readers make of it: a line for each test, with + - or ~ for each pass, failure or skip.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "lib/file.h"
#include "scorer/checks/command.h"
#include "scorer/checks/outcome.h"

static char *script_for(const char *command, const char *exchange)
{
    SV_AUTO(sv_buf) manifest = {0};
    SV_AUTO_CLOSE int here = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    sv_file_read(here, "package.json", 1U << 20, &manifest);
    SV_AUTO_JSON cJSON *package = cJSON_Parse(sv_buf_text(&manifest));
    sv_rewrite rewrite = {.scripts = cJSON_GetObjectItem(package, "scripts"), .without_lint = true};
    SV_AUTO_FREE char *rewritten = sv_command_rewrite(command, &rewrite);

    sv_buf script = {0};
    sv_buf_add_text(&script, "exec 2>&1\n");
    const char *rest = rewritten;
    for (const char *at; (at = strstr(rest, SV_JOB_EXCHANGE)); rest = at + strlen(SV_JOB_EXCHANGE))
        sv_buf_printf(&script, "%.*s%s", (int)(at - rest), rest, exchange);
    sv_buf_add_text(&script, rest);
    return sv_buf_steal(&script);
}

static void print_tests(const sv_tests *tests)
{
    for (size_t i = 0; i < tests->count; i++) {
        for (size_t state = 0; state < SV_TEST_STATES; state++)
            for (int n = 0; n < tests->items[i]->counts[state]; n++)
                putchar("+-~"[state]);
        printf(" %s\n", tests->items[i]->name);
    }
    if (tests->unfinished)
        puts("unfinished");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    SV_AUTO(sv_outcome) outcome = {0};
    SV_AUTO_FREE char *script = script_for(argv[2], argv[1]);
    SV_AUTO_CLOSE int exchange = open(argv[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    FILE *runner = popen(script, "r"); /* NOLINT(cert-env33-c): a check is a shell command */
    if (!runner)
        return 1;
    sv_fd_read_all(fileno(runner), 1U << 24, &outcome.job.output);
    pclose(runner);
    sv_outcome_read_text(&outcome, NULL);
    sv_outcome_read_results(&outcome, exchange, "", "");
    fputs(outcome.text, stderr);
    print_tests(&outcome.tests);
    return 0;
}
