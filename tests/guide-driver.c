/* The guide's answers, for the default sandbox of the working directory's project.
 *
 *   guide-driver message TEXT
 *   guide-driver snippet LANGUAGE CODE
 *   guide-driver file PATH CODE
 */
#include <stdio.h>
#include <string.h>

#include "gate/guide/guide.h"

static int answer(char **words, cJSON **json, sv_error *err)
{
    SV_AUTO(sv_project) project = {0};
    SV_AUTO(sv_sandbox) sandbox = {0};
    if (sv_project_open(NULL, &project, err) < 0 ||
        sv_sandbox_open(&project, NULL, SV_SANDBOX_CREATE, &sandbox, err) < 0)
        return -1;
    const sv_gate gate = {.sandbox = &sandbox};
    if (!words[2])
        return sv_guide_answer_message(&gate, words[1], json, err);
    sv_guide_code code = {.code = words[2], .code_size = strlen(words[2])};
    *(strcmp(words[0], "file") == 0 ? &code.path : &code.language) = words[1];
    return sv_guide_answer_code(&gate, &code, json, err);
}

int main(int argc, char **argv)
{
    SV_AUTO_JSON cJSON *json = NULL;
    sv_error err = {SV_EXIT_USAGE, .message = "too few arguments"};
    if (argc < 3 || answer(argv + 1, &json, &err) < 0) {
        fprintf(stderr, "%s\n", err.message);
        return (int)err.status;
    }
    SV_AUTO_FREE char *text = sv_json_print(json);
    return puts(text) < 0;
}
