/* Results that a runner writes to a file: JUnit XML, and the JSON of Jest and Vitest. */
#include <expat.h>
#include <limits.h>
#include <string.h>

#include "lib/json.h"
#include "lib/path.h"
#include "scorer/checks/results.h"

typedef struct {
    sv_tests *tests;
    XML_Parser parser;
    char *name; /* of the open <testcase>, or NULL */
    char *path;
    int line;
    sv_test_state state;
    bool in_failure;
    bool stand_in;
    sv_buf detail;
} junit_reader;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static void forget_case(junit_reader *reader)
{
    free(reader->name);
    free(reader->path);
    sv_buf_free(&reader->detail);
    *reader = (junit_reader){.tests = reader->tests, .parser = reader->parser};
}

static void open_case(junit_reader *reader, const char **attributes)
{
    const char *group = attribute(attributes, "classname");
    const char *path = attribute(attributes, "file");
    const char *line = attribute(attributes, "line");
    long from_zero = *line ? strtol(line, NULL, 10) : -1;
    forget_case(reader);
    reader->name = sv_format("%s%s%s", group, *group ? "." : "", attribute(attributes, "name"));
    reader->path = *path ? sv_strdup(path) : NULL;
    reader->line = from_zero >= 0 && from_zero < INT_MAX ? (int)from_zero + 1 : 0;
}

static bool is_failure(const char *element)
{
    return strcmp(element, "failure") == 0 || strcmp(element, "error") == 0;
}

static void open_element(void *context, const char *element, const char **attributes)
{
    junit_reader *reader = context;
    if (strcmp(element, "testcase") == 0) {
        open_case(reader, attributes);
    } else if (is_failure(element)) {
        const char *message = attribute(attributes, "message");
        reader->state = SV_TEST_FAILED;
        reader->in_failure = true;
        reader->stand_in = strcmp(message, "collection failure") == 0 ||
                           (reader->name && strstr(reader->name, "\" hook"));
        sv_buf_printf(&reader->detail, "%s%s", message, *message ? "\n" : "");
    } else if (strcmp(element, "skipped") == 0 && reader->state == SV_TEST_PASSED) {
        reader->state = SV_TEST_SKIPPED;
    }
}

static void close_element(void *context, const char *element)
{
    junit_reader *reader = context;
    if (is_failure(element))
        reader->in_failure = false;
    if (strcmp(element, "testcase") != 0 || !reader->name)
        return;

    /* pytest leaves a nameless case behind when it is interrupted. */
    if (*reader->name) {
        sv_test *test = sv_tests_add(reader->tests, reader->name, reader->state);
        sv_test_explain(test, reader->detail.data, reader->detail.size);
        test->stand_in = reader->stand_in;
        if (!test->path) {
            test->path = SV_STEAL(reader->path);
            test->line = reader->line;
        }
    }
    forget_case(reader);
}

static void take_text(void *context, const char *text, int size)
{
    junit_reader *reader = context;
    if (reader->in_failure)
        sv_buf_add(&reader->detail, text, (size_t)size);
}

/* No runner declares entities, and they could expand without bound. */
static void refuse_doctype(void *context, const char *name SV_UNUSED, const char *system SV_UNUSED,
                           const char *public SV_UNUSED, int has_subset SV_UNUSED)
{
    const junit_reader *reader = context;
    XML_StopParser(reader->parser, XML_FALSE);
}

void sv_tests_read_junit(sv_tests *tests, const char *data, size_t size)
{
    XML_Parser parser = size > INT_MAX ? NULL : XML_ParserCreate(NULL);
    if (!parser) {
        tests->unfinished = true;
        return;
    }
    junit_reader reader = {.tests = tests, .parser = parser};
    XML_SetStartDoctypeDeclHandler(parser, refuse_doctype);
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, take_text);
    if (XML_Parse(parser, data, (int)size, XML_TRUE) != XML_STATUS_OK)
        tests->unfinished = true;
    XML_ParserFree(parser);
    forget_case(&reader);
}

static void read_jest_file(sv_tests *tests, const cJSON *file)
{
    int failed_before = tests->totals[SV_TEST_FAILED];
    for (const cJSON *item = sv_json_get_first(file, "assertionResults"); item; item = item->next) {
        const char *title = sv_json_get_string(item, "fullName");
        SV_AUTO_FREE char *name = sv_format(
            "%s > %s", sv_path_name(sv_json_get_string(file, "name")), title + strspn(title, " "));
        const char *status = sv_json_get_string(item, "status");
        sv_test_state state = strcmp(status, "passed") == 0   ? SV_TEST_PASSED
                              : strcmp(status, "failed") == 0 ? SV_TEST_FAILED
                                                              : SV_TEST_SKIPPED;
        sv_test *test = sv_tests_add(tests, name, state);
        const char *message = cJSON_GetStringValue(sv_json_get_first(item, "failureMessages"));
        if (message)
            sv_test_explain(test, message, strlen(message));
    }
    if (strcmp(sv_json_get_string(file, "status"), "failed") == 0 &&
        tests->totals[SV_TEST_FAILED] == failed_before) {
        sv_test *test = sv_tests_add(tests, sv_json_get_string(file, "name"), SV_TEST_FAILED);
        const char *message = sv_json_get_string(file, "message");
        sv_test_explain(test, message, strlen(message));
        test->stand_in = true;
    }
}

void sv_tests_read_jest(sv_tests *tests, const char *data, size_t size)
{
    SV_AUTO_JSON cJSON *json = cJSON_ParseWithLength(data, size);
    if (!json)
        tests->unfinished = true;
    for (const cJSON *file = sv_json_get_first(json, "testResults"); file; file = file->next)
        read_jest_file(tests, file);
}
