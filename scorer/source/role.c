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

static const char test_directories[] =
    "test tests __tests__ __mocks__ __snapshots__ __fixtures__ "
    "spec testdata fixtures e2e Tests testsuite unittests test-d";

static const char test_names[] = "test_* test-* test.* tests.* *_test.* *_tests.* *-test.* "
                                 "*.test.* *.test-d.* *.spec.* *_spec.* "
                                 "*_unittest.* *Test.* *Tests.* conftest.py *.bats";

static const char agent_instructions[] =
    "AGENTS.md AGENT.md AGENTS.*.md CLAUDE.md CLAUDE.*.md GEMINI.md QWEN.md CONVENTIONS.md "
    "SKILL.md copilot-instructions.md *.instructions.md *.prompt.md";

/* Programs read what lies in these, whatever it looks like. */
static const char program_directories[] = "templates prompts .claude .cursor .codex .opencode "
                                          ".gemini .windsurf .clinerules .sentvibe";

static const char markup[] = "*.md *.mdx *.markdown *.mkd *.rst *.adoc *.asciidoc *.org *.texi "
                             "*.texinfo *.pod *.rdoc *.textile *.man *.mdoc *.dox";

static const char manual_pages[] = "*[!0-9].[1-9] *[!0-9].[1-9].in *.3pm";

static const char prose_names[] =
    "README LICENSE LICENCE LICENSE-* LICENSE_* *-LICENSE UNLICENSE COPYING COPYRIGHT NOTICE "
    "PATENTS AUTHORS CONTRIBUTORS CONTRIBUTING MAINTAINERS CREDITS CHANGELOG CHANGES HISTORY NEWS "
    "RELEASE[-_]NOTES RELNOTES THANKS TODO INSTALL NOTES HACKING BUGS FAQ SECURITY CODE_OF_CONDUCT";

static const char project_details[] = ".mailmap CITATION.cff FUNDING.yml .all-contributorsrc";

/* What a manual is made of, besides markup. */
static const char manual_directories[] = "doc docs Documentation documentation man manual";
static const char manual_parts[] =
    "*.txt *.tex *.bib *.html *.css *.scss *.svg *.png *.jpg *.jpeg *.gif *.webp *.ico *.pdf *.dot";

/* Each file in these is a paragraph of the next release's notes. */
static const char news_directories[] = "changelog.d newsfragments news.d NEWS.d LICENSES";

static const char aside_directories[] =
    "example examples _example _examples sample samples demo demos doc docs website bench benches "
    "benchmark benchmarks fuzz fuzzing scripts script";

static bool name_matches(const char *globs, const char *name, int flags)
{
    size_t length = strlen(name);
    while (*globs && length) {
        const char *end = strchrnul(globs, ' ');
        /* Most globs fail on their first or last letter, and fnmatch is slow to see that. */
        bool may =
            (*globs == '*' || (*globs | ' ') == (*name | ' ')) &&
            (end[-1] == '*' || end[-1] == ']' || (end[-1] | ' ') == (name[length - 1] | ' '));
        if (may) {
            char glob[64] = "";
            memcpy(glob, globs, SV_MIN((size_t)(end - globs), sizeof glob - 1));
            if (fnmatch(glob, name, flags) == 0)
                return true;
        }
        globs = *end ? end + 1 : end;
    }
    return false;
}

bool sv_role_lies_in(const char *path, const char *directories)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
        if (sv_words_contain(directories, path, (size_t)(slash - path)))
            return true;
    return false;
}

bool sv_role_is_aside(const char *path)
{
    return sv_role_lies_in(path, aside_directories);
}

/* NEWS, news.txt and COPYING.LESSER, but not history.db or NEWS.json. */
static bool has_prose_name(const char *name)
{
    const char *dot = strchrnul(name, '.');
    SV_AUTO_FREE char *stem = sv_memdup(name, (size_t)(dot - name));
    if (!*dot || strcasecmp(strrchr(name, '.'), ".txt") == 0)
        return name_matches(prose_names, stem, FNM_CASEFOLD);
    return !sv_language_detect(name, NULL) && name_matches(prose_names, stem, 0);
}

static bool is_prose(const char *path, const char *name)
{
    if (name_matches(agent_instructions, name, FNM_CASEFOLD) ||
        sv_role_lies_in(path, program_directories))
        return false;
    return name_matches(markup, name, FNM_CASEFOLD) || has_prose_name(name) ||
           (name_matches(manual_pages, name, 0) && !strstr(name, ".so.")) ||
           name_matches(project_details, name, 0) ||
           (sv_role_lies_in(path, manual_directories) && name_matches(manual_parts, name, 0)) ||
           (sv_role_lies_in(path, news_directories) && !sv_language_detect(name, NULL)) ||
           sv_role_lies_in(path, "ISSUE_TEMPLATE");
}

/* The notes beside a suite, as against a README that is one of its inputs. */
static bool describes_tests(const char *path, const char *name)
{
    SV_AUTO_FREE char *dir = sv_path_parent(path);
    return name_matches("README README.md README.rst README.txt", name, FNM_CASEFOLD) &&
           name_matches("test tests e2e spec", sv_path_name(dir), 0) &&
           !sv_role_lies_in(dir, test_directories);
}

sv_role sv_role_detect(const char *path, const char *text)
{
    const char *name = sv_path_name(path);
    if (name_matches(lockfiles, name, 0))
        return SV_ROLE_LOCKFILE;
    if (name_matches(manifests, name, 0) ||
        (sv_role_lies_in(path, "requirements") && name_matches("*.txt *.in", name, 0)))
        return SV_ROLE_MANIFEST;
    if (name_matches(build_files, name, 0))
        return SV_ROLE_BUILD;

    const sv_language *language = sv_language_detect(path, text);
    bool among_tests = sv_role_lies_in(path, test_directories);
    if (language && language->code)
        return among_tests || name_matches(test_names, name, 0) ? SV_ROLE_TEST : SV_ROLE_SOURCE;
    if (among_tests && !describes_tests(path, name))
        return SV_ROLE_FIXTURE;
    return is_prose(path, name) ? SV_ROLE_PROSE : SV_ROLE_DATA;
}
