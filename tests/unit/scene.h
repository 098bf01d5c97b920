/* A change to a small real tree, for the tests of the rules. Its sv_trees is a double: it runs the
 * real checkers, with no jail, and a workspace is a copy.
 */
#pragma once

#include "scorer/rules/rules.h"

typedef struct {
    char *root; /* holds base/, state/ and scratch/ */
    char *base;
    sv_score_input input;
    sv_config config;
    sv_strings base_files;
    sv_score_file *files;
    size_t file_count;
    sv_strings owned;
    sv_report report;
    const char *missing; /* a program that is not installed */
    const sv_builder *builder;
    bool skips_syntax;
    int jobs; /* how many have run */
} scene;

/* One file's change, and the rules that must fire on it. */
typedef struct {
    const char *path;
    const char *before;
    const char *after;
    const char *fires;
    int line; /* of the first finding; 0 is not checked */
} scene_example;

void scene_open(scene *s);
void scene_free(scene *s);
/* For cmocka, where the state is an allocated scene. */
int scene_tear_down(void **state);

/* Puts a file in the real tree. */
void scene_put(scene *s, const char *path, const char *text);
/* Adds a path to the change. Its `before` side is what the real tree holds; mode 0 deletes it. */
sv_score_file *scene_change_bytes(scene *s, const char *path, mode_t mode, const char *data,
                                  size_t size);
/* The same for a text file, which NULL deletes. */
sv_score_file *scene_change(scene *s, const char *path, const char *text);
/* Forgets the change, and keeps the real tree and the state. */
void scene_reset(scene *s);

/* Runs all the rules, and returns the names of those that fire, with spaces between. */
const char *scene_score(scene *s);

typedef void scene_expect(scene *s, const char *fires, int line);

/* Makes each change in turn, has `expect` judge it, and takes its file out again. */
void scene_play(scene *s, scene_expect *expect, const scene_example *examples, size_t count);

#define SCENE_PLAY(s, expect, ...)                                                                 \
    scene_play(s, expect, (const scene_example[]){__VA_ARGS__},                                    \
               SV_COUNT(((const scene_example[]){__VA_ARGS__})))
