#include "scorer/rules/catalog.h"

#include "scorer/rules/rules.h"

const sv_rule sv_rules[SV_RULES_COUNT] = {
    [SV_RULES_SYNTAX_ERROR] = {"syntax-error", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 5,
                               SV_CAP_BLOCKED, .suggestion = "mend the syntax"},
    [SV_RULES_CONFLICT_MARKER] = {"conflict-marker", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 5,
                                  SV_CAP_BLOCKED,
                                  .suggestion = "finish the merge and take the markers out"},
    [SV_RULES_SYNTAX_UNCHECKED] =
        {"syntax-unchecked", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 5, SV_CAP_REVIEW,
         .suggestion = "install the language's checker, or have a person review the file"},
    [SV_RULES_SYNTAX_TOLERATED] = {"syntax-tolerated", SV_COMPONENT_SYNTAX, SV_PART_WHOLE, 0,
                                   SV_CAP_NONE,
                                   .suggestion = "mend the file if it is meant to be valid"},
    [SV_RULES_INDENTATION] = {"indentation", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 2, SV_CAP_NONE,
                              .suggestion = "indent as the project does"},
    [SV_RULES_QUOTES] = {"quotes", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 1, SV_CAP_NONE,
                         .suggestion = "quote as the project does"},
    [SV_RULES_LINE_LENGTH] = {"line-length", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 1, SV_CAP_NONE,
                              .suggestion = "wrap the line"},
    [SV_RULES_LINE_ENDS] = {"line-ends", SV_COMPONENT_PATTERNS, SV_PART_STYLE, 2, SV_CAP_NONE,
                            .suggestion = "keep the project's line ends"},
    [SV_RULES_NAMING] = {"naming", SV_COMPONENT_PATTERNS, SV_PART_NAMING, 2, SV_CAP_NONE,
                         .suggestion = "name it as the project does"},
    [SV_RULES_PLACEMENT] = {"placement", SV_COMPONENT_PATTERNS, SV_PART_ARCHITECTURE, 2,
                            SV_CAP_NONE, .suggestion = "move the file to where its kind lives"},
    [SV_RULES_IMPORT_DIRECTION] = {"import-direction", SV_COMPONENT_PATTERNS, SV_PART_ARCHITECTURE,
                                   3, SV_CAP_NONE,
                                   .suggestion =
                                       "move the shared code to where both sides may import it"},
    [SV_RULES_IMPORT_CYCLE] = {"import-cycle", SV_COMPONENT_PATTERNS, SV_PART_ARCHITECTURE, 3,
                               SV_CAP_NONE,
                               .suggestion = "move what both modules need into a third"},
    [SV_RULES_DECISION_CONTRADICTED] = {"decision-contradicted", SV_COMPONENT_MEMORY,
                                        SV_PART_DECISIONS, 2, SV_CAP_REVIEW,
                                        .suggestion =
                                            "follow the decision, or ask a person to remove it"},
    [SV_RULES_DECISION_UNCHECKED] = {"decision-unchecked", SV_COMPONENT_MEMORY, SV_PART_DECISIONS,
                                     0, SV_CAP_REVIEW,
                                     .suggestion = "have a person simplify the decision's pattern"},
    [SV_RULES_REPEATS_REFUSED] = {"repeats-refused", SV_COMPONENT_MEMORY, SV_PART_HISTORY, 4,
                                  SV_CAP_NONE,
                                  .suggestion = "take another approach, or ask the person first"},
    [SV_RULES_REVERTS_PROMOTION] = {"reverts-promotion", SV_COMPONENT_MEMORY, SV_PART_HISTORY, 2,
                                    SV_CAP_NONE,
                                    .suggestion = "check that the earlier change is meant to go"},
    [SV_RULES_SECRET] =
        {"secret", SV_COMPONENT_RISK, SV_PART_WHOLE, 4, SV_CAP_BLOCKED,
         .suggestion = "take it out, read it from the environment, and revoke it if it is real"},
    [SV_RULES_SECURITY_ISSUE] = {"security-issue", SV_COMPONENT_RISK, SV_PART_WHOLE, 4,
                                 SV_CAP_REVIEW, .suggestion = "use a safe form"},
    [SV_RULES_PERFORMANCE_HAZARD] = {"performance-hazard", SV_COMPONENT_RISK, SV_PART_WHOLE, 2,
                                     SV_CAP_NONE, .suggestion = "do the work once"},
    [SV_RULES_SYMBOL_REMOVED] =
        {"symbol-removed", SV_COMPONENT_RISK, SV_PART_WHOLE, 3, SV_CAP_REVIEW,
         .suggestion = "keep the old name as an alias, or have a person approve the break"},
    [SV_RULES_SIGNATURE_CHANGED] = {"signature-changed", SV_COMPONENT_RISK, SV_PART_WHOLE, 3,
                                    SV_CAP_REVIEW,
                                    .suggestion =
                                        "keep the old parameters, and make new ones optional"},
    [SV_RULES_SYMBOLS_UNCHECKED] = {"symbols-unchecked", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                    SV_CAP_REVIEW, .suggestion = "install universal-ctags"},
    [SV_RULES_DEPENDENCY_CHANGE] = {SV_RULE_DEPENDENCY, SV_COMPONENT_RISK, SV_PART_WHOLE, 1,
                                    SV_CAP_REVIEW,
                                    .suggestion =
                                        "have a person approve the dependency, or do without it"},
    [SV_RULES_BINARY_FILE] = {"binary-file", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                              .suggestion =
                                  "leave out build output, or have a person approve the file"},
    [SV_RULES_FILE_TOO_LARGE] = {"file-too-large", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                 SV_CAP_REVIEW, .suggestion = "have a person approve the file"},
    [SV_RULES_MASS_DELETION] = {"mass-deletion", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                                .suggestion =
                                    "restore what was not meant to go, or have a person approve"},
    [SV_RULES_SYMLINK_ESCAPE] = {"symlink-escape", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                 SV_CAP_REVIEW,
                                 .suggestion =
                                     "point the link at a relative path inside the project"},
    [SV_RULES_ALWAYS_REVIEW] = {"always-review", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                                .suggestion = "have a person approve the change"},
    [SV_RULES_STEERING_PATH] = {"steering-path", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                                .suggestion =
                                    "have a person approve it, or submit the rest without it"},
    [SV_RULES_STALE_WRITE] = {"stale-write", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
                              .suggestion = "read the file again and keep the person's edit"},
    [SV_RULES_BRANCH_MISMATCH] = {"branch-mismatch", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                                  SV_CAP_REVIEW,
                                  .suggestion =
                                      "return to the real tree's branch, or have a person approve"},
    [SV_RULES_HELD_BY_PERSON] =
        {"held-by-person", SV_COMPONENT_MEMORY, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion = "wait until a person approves or discards the change"},
};
