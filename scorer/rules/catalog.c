#include "scorer/rules/catalog.h"

#include "scorer/rules/rules.h"

const sv_rule sv_rules[SV_RULES_COUNT] = {
    [SV_RULES_SYNTAX_ERROR] = {"syntax-error", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 5,
                               SV_CAP_BLOCKED, .suggestion = "mend the syntax",
                               .summary = "A file stops parsing, or a new one does not parse."},
    [SV_RULES_CONFLICT_MARKER] =
        {"conflict-marker", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 5, SV_CAP_BLOCKED,
         .suggestion = "finish the merge and take the markers out",
         .summary = "A file gains the opening and closing markers of a merge conflict."},
    [SV_RULES_SYNTAX_UNCHECKED] =
        {"syntax-unchecked", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 5, SV_CAP_REVIEW,
         .suggestion =
             "install the language's checker, configure a build, or have a person review the file",
         .summary = "Neither a checker nor the project's build or tests could confirm a file, or "
                    "source was already broken and still is. It is charged once."},
    [SV_RULES_SYNTAX_TOLERATED] =
        {"syntax-tolerated", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 0, SV_CAP_NONE,
         .suggestion = "mend the file if it is meant to be valid",
         .summary =
             "A template, a new test fixture or an already broken data file does not parse."},
    [SV_RULES_FIXTURE_INVALID] =
        {"fixture-invalid", SV_COMPONENT_SYNTAX, .cap = SV_CAP_REVIEW,
         .suggestion = "mend the file, or have a person confirm that a test needs it so",
         .summary = "A test fixture stops parsing, which a parser's tests may intend."},
    [SV_RULES_INDENTATION] =
        {"indentation", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 2, SV_CAP_NONE,
         .suggestion = "indent as the project does",
         .summary =
             "Tabs replace spaces or the reverse, or a block has another width than the project's.",
         .optional = true},
    [SV_RULES_QUOTES] =
        {"quotes", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 1, SV_CAP_NONE,
         .suggestion = "quote as the project does",
         .summary = "A Python, JavaScript or TypeScript string takes the other quote without need.",
         .optional = true},
    [SV_RULES_LINE_LENGTH] =
        {"line-length", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 1, SV_CAP_NONE,
         .suggestion = "wrap the line",
         .summary = "A line passes the limit of 80, 88, 100 or 120 columns that the project keeps.",
         .optional = true},
    [SV_RULES_LINE_ENDS] = {"line-ends", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 2, SV_CAP_NONE,
                            .suggestion = "keep the project's line ends",
                            .summary = "CRLF replaces LF or the reverse.", .optional = true},
    [SV_RULES_NAMING] =
        {"naming", SV_COMPONENT_PATTERNS, SV_PART_NAMING, 2, SV_CAP_NONE,
         .suggestion = "name it as the project does",
         .summary = "A new function, variable or class has a name in the other case style.",
         .optional = true},
    [SV_RULES_PLACEMENT] =
        {"placement", SV_COMPONENT_PATTERNS, SV_PART_ARCHITECTURE, 2, SV_CAP_NONE,
         .suggestion = "move the file to where its kind lives",
         .summary = "A new source or test file lies outside the top directory that holds its kind.",
         .optional = true},
    [SV_RULES_IMPORT_DIRECTION] = {"import-direction", SV_COMPONENT_PATTERNS, SV_PART_ARCHITECTURE,
                                   3, SV_CAP_NONE,
                                   .suggestion =
                                       "move the shared code to where both sides may import it",
                                   .summary = "Source starts to import tests, or a directory "
                                              "starts to import one that imports it 20 times.",
                                   .optional = true},
    [SV_RULES_IMPORT_CYCLE] = {"import-cycle", SV_COMPONENT_PATTERNS, SV_PART_ARCHITECTURE, 3,
                               SV_CAP_NONE,
                               .suggestion = "move what both modules need into a third",
                               .summary = "A new top-level import closes a cycle.",
                               .optional = true},
    [SV_RULES_SECRET] =
        {"secret", SV_COMPONENT_RISK, SV_PART_WHOLE, 4, SV_CAP_BLOCKED,
         .suggestion = "take it out, read it from the environment, and revoke it if it is real",
         .summary =
             "A private key or a token of a known form is added. The report never quotes it."},
    [SV_RULES_TEST_KEY] =
        {"test-key", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion =
             "make the key when the tests start, or have a person confirm that it guards nothing",
         .summary = "A private key is added among tests, fixtures or examples."},
    [SV_RULES_SECURITY_ISSUE] = {"security-issue", SV_COMPONENT_RISK, SV_PART_WHOLE, 4,
                                 SV_CAP_REVIEW, .suggestion = "use a safe form",
                                 .summary =
                                     "Source gains an unsafe construct, such as computed text run "
                                     "as code, as a shell command or as SQL, unsafe loading, an "
                                     "unbounded write, unverified TLS, or a password.",
                                 .optional = true},
    [SV_RULES_PERFORMANCE_HAZARD] =
        {"performance-hazard", SV_COMPONENT_RISK, SV_PART_WHOLE, 2, SV_CAP_NONE,
         .suggestion = "do the work once",
         .summary = "A loop gains a query, a copy of a growing list or other work that belongs "
                    "outside it, or a regular expression nests repetitions.",
         .optional = true},
    [SV_RULES_SYMBOL_REMOVED] =
        {"symbol-removed", SV_COMPONENT_RISK, SV_PART_WHOLE, 3, SV_CAP_REVIEW,
         .suggestion = "keep the old name as an alias, or have a person approve the break",
         .summary = "A public name goes, and is not imported, aliased or inherited in its place.",
         .optional = true},
    [SV_RULES_SIGNATURE_CHANGED] =
        {"signature-changed", SV_COMPONENT_RISK, SV_PART_WHOLE, 3, SV_CAP_REVIEW,
         .suggestion = "keep the old parameters and result, and make new parameters optional",
         .summary = "A public function loses a parameter, needs a new one, or changes the type of "
                    "one (in Python, its name) or of its result.",
         .optional = true},
    [SV_RULES_SYMBOLS_UNCHECKED] = {"symbols-unchecked", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                    SV_CAP_REVIEW, .suggestion = "install universal-ctags",
                                    .summary =
                                        "Lines were removed from source and ctags gave no answer."},
    [SV_RULES_DEPENDENCY_CHANGE] =
        {SV_RULE_DEPENDENCY, SV_COMPONENT_RISK, SV_PART_WHOLE, 1, SV_CAP_REVIEW,
         .suggestion = "have a person approve the dependency, or do without it",
         .summary = "A manifest or lockfile adds or alters a dependency. Dropping one is free."},
    [SV_RULES_BINARY_FILE] = {"binary-file", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                              .suggestion =
                                  "leave out build output, or have a person approve the file",
                              .summary = "A file has new binary contents."},
    [SV_RULES_FILE_TOO_LARGE] = {"file-too-large", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                 SV_CAP_REVIEW, .suggestion = "have a person approve the file",
                                 .summary = "A changed file is over 8 MiB, and was not read."},
    [SV_RULES_HIDDEN_FILE] = {"hidden-file", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                              .suggestion = "have a person approve the file",
                              .summary = "A changed file is under denyRead, and was not read."},
    [SV_RULES_MASS_DELETION] =
        {"mass-deletion", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion = "restore what was not meant to go, or have a person approve",
         .summary = "Twenty files go, or a quarter of the project and at least three, or a file "
                    "loses 100 lines and four fifths of its size that turn up nowhere else."},
    [SV_RULES_SYMLINK_ESCAPE] =
        {"symlink-escape", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion = "point the link at a relative path inside the project",
         .summary = "A symbolic link leads out of the project or into .git."},
    [SV_RULES_ALWAYS_REVIEW] = {"always-review", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                                .suggestion = "have a person approve the change",
                                .summary = "A path matches alwaysReview."},
    [SV_RULES_STEERING_PATH] =
        {"steering-path", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion = "have a person approve it, or submit the rest without it",
         .summary = "A path runs code or steers tools later: CI, hooks, package scripts, .env, "
                    "editor settings, ignore rules, agent instructions, .sentvibe/."},
    [SV_RULES_STALE_WRITE] = {"stale-write", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                              .suggestion =
                                  "keep the person's version, or have them approve its loss",
                              .summary =
                                  "The change takes out a person's work: an edit made while the "
                                  "view was mounted, or contents that git does not hold."},
    [SV_RULES_BRANCH_MISMATCH] = {"branch-mismatch", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                  SV_CAP_REVIEW,
                                  .suggestion =
                                      "return to the real tree's branch, or have a person approve",
                                  .summary =
                                      "The view and the real tree are on different branches, or "
                                      "the branch changed while work was pending."},
    [SV_RULES_HELD_BY_PERSON] =
        {"held-by-person", SV_COMPONENT_MEMORY, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion = "wait until a person approves or discards the change",
         .summary = "A rejection, an undo or a request for review still stands."},
};

const sv_catalog sv_rules_catalog = {sv_rules, SV_RULES_COUNT};
