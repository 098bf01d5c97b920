/* Syntax of the data formats that linked libraries read. */
#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "lib/json.h"
#include "scorer/rules/checkers.h"

/* libyaml takes quadratic time over deep nesting. */
#define YAML_DEPTH_LIMIT 500

static bool parses_relaxed(const sv_source *source)
{
    sv_error err;
    SV_AUTO_JSON cJSON *json = NULL;
    return sv_json_parse_relaxed("", source->text, source->size, &json, &err) == 0;
}

static int line_at(const sv_source *source, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset && i + 1 < source->size; i++)
        line += source->text[i] == '\n';
    return line;
}

/* The line of the first fault, or 0. */
static int strict_fault(const sv_source *source)
{
    const char *end = source->text;
    SV_AUTO_JSON cJSON *json = cJSON_ParseWithOpts(source->text, &end, true);
    if (json && end == source->text + source->size)
        return 0;
    return line_at(source, (size_t)(end - source->text));
}

static bool allows_comments(const sv_specimen *specimen)
{
    static const char *const names[] = {"*.jsonc",
                                        "tsconfig*.json",
                                        "jsconfig*.json",
                                        ".eslintrc.json",
                                        "*devcontainer.json",
                                        ".vscode/",
                                        ".sentvibe/",
                                        ".zed/",
                                        "deno.json",
                                        "tslint.json",
                                        "turbo.json",
                                        "typedoc.json",
                                        ".babelrc.json",
                                        "biome.json",
                                        "api-extractor.json",
                                        ".markdownlint.json",
                                        "*.tsconfig.json",
                                        ".devcontainer/",
                                        ".oxlintrc.json",
                                        "nx.json",
                                        "rush.json",
                                        "appsettings*.json"};
    for (size_t i = 0; i < SV_COUNT(names); i++)
        if (sv_pattern_match(names[i], specimen->path, false))
            return true;
    const sv_source *before = &specimen->before;
    return before->text && strict_fault(before) && parses_relaxed(before);
}

void sv_checkers_parse_json(const sv_source *source, sv_parse *parse)
{
    parse->line = strict_fault(source);
    bool valid = !parse->line || (allows_comments(parse->specimen) && parses_relaxed(source));
    parse->state = valid ? SV_PARSE_VALID : SV_PARSE_INVALID;
    snprintf(parse->message, sizeof parse->message, "this is not valid JSON");
}

void sv_checkers_parse_yaml(const sv_source *source, sv_parse *parse)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        abort();
    yaml_parser_set_input_string(&parser, (const unsigned char *)source->text, source->size);
    snprintf(parse->message, sizeof parse->message, "it is nested too deeply");
    for (int depth = 0; parse->state == SV_PARSE_UNKNOWN && depth < YAML_DEPTH_LIMIT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            parse->state = SV_PARSE_INVALID;
            parse->line = parser.error == YAML_READER_ERROR ? line_at(source, parser.problem_offset)
                                                            : (int)parser.problem_mark.line + 1;
            snprintf(parse->message, sizeof parse->message, "%s", parser.problem ?: "not YAML");
            break;
        }
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        if (event.type == YAML_STREAM_END_EVENT)
            parse->state = SV_PARSE_VALID;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}
