/* The part that a path plays in a project, from its names alone. */
#include <fnmatch.h>
#include <string.h>

#include "lib/path.h"
#include "scorer/source/language.h"

static const char lockfiles[] =
    "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb Cargo.lock "
    "go.sum poetry.lock uv.lock pdm.lock Pipfile.lock Gemfile.lock composer.lock flake.lock";

static const char manifests[] =
    "package.json pyproject.toml setup.py setup.cfg Pipfile *requirements*.txt *requirements*.in "
    "constraints*.txt environment.yml Cargo.toml go.mod Gemfile *.gemspec composer.json pom.xml "
    "build.gradle build.gradle.kts conanfile.txt vcpkg.json *.csproj";

static const char build_files[] =
    "Makefile makefile GNUmakefile Makefile.* *.mk CMakeLists.txt *.cmake configure configure.ac "
    "*.m4 meson.build meson_options.txt BUILD BUILD.bazel *.bzl Justfile justfile Rakefile "
    "Dockerfile Dockerfile.* Containerfile";

static const char test_directories[] = "test tests __tests__ __mocks__ __snapshots__ __fixtures__ "
                                       "spec testdata fixtures e2e";

static const char test_names[] =
    "test_* test-* test.* tests.* *_test.* *_tests.* *-test.* *.test.* *.spec.* *_spec.* "
    "*_unittest.* *Test.* *Tests.* conftest.py *.bats";

static const char agent_instructions[] =
    "AGENTS.md AGENT.md AGENTS.*.md CLAUDE.md CLAUDE.*.md GEMINI.md QWEN.md CONVENTIONS.md "
    "SKILL.md copilot-instructions.md *.instructions.md *.prompt.md";

/* Programs read what lies in these, whatever it looks like. */
static const char program_directories[] = "templates prompts .claude .cursor .codex .opencode "
                                          ".gemini .windsurf .clinerules .sentvibe";

static const char markup[] = "*.md *.markdown *.rst *.adoc *.asciidoc *.org *.texi *.pod *.[1-9]";

static const char prose_names[] = "README LICENSE LICENCE LICENSE-* COPYING COPYRIGHT NOTICE "
                                  "AUTHORS CONTRIBUTORS CONTRIBUTING CHANGELOG ChangeLog CHANGES "
                                  "HISTORY NEWS THANKS TODO INSTALL NOTES";

static bool name_matches(const char *globs, const char *name, int flags)
{
    while (*globs) {
        char glob[64] = "";
        size_t size = strcspn(globs, " ");
        memcpy(glob, globs, SV_MIN(size, sizeof glob - 1));
        if (fnmatch(glob, name, flags) == 0)
            return true;
        globs += size + (globs[size] == ' ');
    }
    return false;
}

static bool lies_in(const char *path, const char *directories)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (sv_words_contain(directories, path, (size_t)(slash - path)))
            return true;
    return false;
}

static bool is_prose(const char *path, const char *name)
{
    if (name_matches(agent_instructions, name, FNM_CASEFOLD) || lies_in(path, program_directories))
        return false;
    const char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, ".txt") != 0)
        return name_matches(markup, name, 0) && !strstr(name, ".so.");
    SV_AUTO_FREE char *stem = sv_memdup(name, dot ? (size_t)(dot - name) : strlen(name));
    return name_matches(prose_names, stem, FNM_CASEFOLD) || (dot && lies_in(path, "doc docs"));
}

sv_role sv_role_detect(const char *path, const char *text)
{
    const char *name = sv_path_name(path);
    if (name_matches(lockfiles, name, 0))
        return SV_ROLE_LOCKFILE;
    if (name_matches(manifests, name, 0) ||
        (lies_in(path, "requirements") && name_matches("*.txt *.in", name, 0)))
        return SV_ROLE_MANIFEST;
    if (name_matches(build_files, name, 0))
        return SV_ROLE_BUILD;

    const sv_language *language = sv_language_detect(path, text);
    bool among_tests = lies_in(path, test_directories);
    if (language && language->code)
        return among_tests || name_matches(test_names, name, 0) ? SV_ROLE_TEST : SV_ROLE_SOURCE;
    if (among_tests)
        return SV_ROLE_FIXTURE;
    return is_prose(path, name) ? SV_ROLE_PROSE : SV_ROLE_DATA;
}
