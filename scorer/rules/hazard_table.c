#include "scorer/rules/hazard_table.h"

#define PYTHON (1U << SV_LANG_PYTHON)
#define SCRIPT (1U << SV_LANG_JAVASCRIPT | 1U << SV_LANG_TYPESCRIPT)
#define C_FAMILY (1U << SV_LANG_C | 1U << SV_LANG_CXX)
#define GO (1U << SV_LANG_GO)
#define RUST (1U << SV_LANG_RUST)
#define SHELL (1U << SV_LANG_SHELL)
#define ANY (~0U)

#define UNSAFE(name, message, remedy)                                                              \
    static const sv_harm name = {SV_RULES_SECURITY_ISSUE, message, remedy}
#define SLOW(name, message, remedy)                                                                \
    static const sv_harm name = {SV_RULES_PERFORMANCE_HAZARD, message, remedy}

UNSAFE(code, "computed text is run as code", "parse the text instead of running it");
UNSAFE(shell, "a computed command goes through a shell",
       "start the program with a list of arguments");
UNSAFE(sql, "values are pasted into SQL", "pass them as parameters");
UNSAFE(markup, "computed text is inserted as HTML", "set it as text, or escape it");
UNSAFE(loading, "loading this data can run code", "use JSON, or the format's safe loader");
UNSAFE(overflow, "a buffer is written without a bound",
       "use fgets or snprintf, or give the field a width");
UNSAFE(format, "computed text is used as a format", "pass it as the argument of \"%s\"");
UNSAFE(unverified, "the other side's identity is not verified",
       "verify it, naming the authority if it is private");
UNSAFE(download, "a download is run unseen", "save it and check its hash first");
UNSAFE(writable, "everyone may write the file", "grant only the access that is needed");
UNSAFE(temporary, "another user can take this temporary name first",
       "create and open the file in one step, as mkstemp does");
UNSAFE(credential, "a credential is written into the code", "read it from the environment");
SLOW(measuring, "the string is measured on every turn of the loop", "measure it once, before");
SLOW(querying, "a query runs on every turn of a loop", "fetch all the rows with one query");
SLOW(copying, "the collection is copied on every turn of a loop", "add to it in place");
SLOW(compiling, "the same pattern is compiled on every turn of a loop", "compile it once, before");
SLOW(backtracking, "a repetition inside a repetition can take exponential time",
     "repeat only once");

#define TEXT "\"[^\"]*+\""
#define CALL "^\\w+\\("
/* An argument that is more than one literal or named constant; and one put together on the spot. */
#define COMPUTED "(?!(?:" TEXT "|[A-Z][A-Z_0-9]+)?[,)])"
#define PASTED "(?:f\"|" TEXT "(?:f\"|%|\\+(?!\")|\\.format)|[\\w.]+\\+\")"
#define SQL                                                                                        \
    "\\s*(?i:select\\s(?=.*\\bfrom\\s)|insert\\s+into\\s|update\\s(?=.*\\bset\\s)|delete\\s+"      \
    "from\\s)"
#define QUERY_CALLS                                                                                \
    "execute executemany executescript exec query raw prepare Query QueryRow QueryContext "        \
    "QueryRowContext Exec ExecContext executeQuery executeUpdate query_as query_row"
#define CONTEXT "(?:\\w+,)?&?"
#define NESTED "\\((?:\\?:)?(?:\\\\?[\\w.]|\\[[^]]{0,40}\\])[+*](?:\\\\?[\\w ][?*])?\\)[+*]"
#define SELF "(?:\\w+\\.)?\\1"

const sv_hazard sv_hazards[] = {
    {&code, PYTHON, false, "- builtins", "eval exec", CALL COMPUTED},
    {&code, SCRIPT, false, "- window globalThis", "eval", CALL COMPUTED},
    {&code, SCRIPT, false, "-", "Function", CALL "(?!(?:" TEXT ",?)*+\\))"},
    {&code, SCRIPT, false, "- vm", "runInThisContext runInNewContext", CALL COMPUTED},
    {&code, SHELL, false, "-", "eval", "^eval \"?\\$\\{?(?:[1-9]|REPLY)\\b"},
    {&shell, PYTHON, false, "os subprocess asyncio",
     "system popen getoutput getstatusoutput create_subprocess_shell", CALL COMPUTED},
    {&shell, PYTHON, false, NULL, "run call check_call check_output Popen",
     CALL COMPUTED ".*\\bshell=True"},
    {&shell, SCRIPT, false,
     "- cp child_process childProcess shell 'child_process' \"child_process\" 'node:child_process' "
     "\"node:child_process\"",
     "exec execSync execAsync", CALL PASTED},
    {&shell, SCRIPT, false, "cp child_process childProcess", "exec execSync", CALL COMPUTED},
    {&shell, SCRIPT, false, NULL, "spawn spawnSync execFile execFileSync",
     CALL "(?!" TEXT "(?:,\\[(?:" TEXT ",?)*+\\])?,\\{).*\\bshell:true"},
    {&shell, C_FAMILY, false, "- std", "system popen", CALL COMPUTED},
    {&shell, GO, false, "exec", "Command CommandContext",
     CALL CONTEXT "\"(?:/\\w+/)?(?:ba|z)?sh\",\"-c\"," COMPUTED},
    {&shell, RUST, false, NULL, "Command",
     "^Command::new\\(\"(?:/\\w+/"
     ")?(?:ba|z)?sh\"\\)\\.args?\\(&?\\[?\"-c\"(?:\\)\\.arg\\(|,)(?!\")"},
    /* A pasted name of a table cannot be a parameter, so the text must go on to compare or list. */
    {&sql, ANY, false, NULL, QUERY_CALLS,
     CALL CONTEXT "(?=(?:fmt\\.Sprintf\\(|format!\\(|f)?\"" SQL
                  ")(?:(?:fmt\\.Sprintf|format!)\\(\"[^\"]*?(?:[=<>(,]|(?i:like))\\s*'?[%{]|.*?"
                  "\\bf\"[^\"]*?(?:[=<>(,]|(?i:like))\\s*'?%?\\$?\\{|.*?\"f\"[^\"]*\\{|" TEXT
                  "(?:%|\\+(?!\")|\\.format))"},
    {&markup, SCRIPT, false, NULL, "innerHTML outerHTML",
     "^\\w+\\+?=(?!.*(?i:escape|sanitiz|purify))" PASTED},
    {&loading, PYTHON, false, "pickle cPickle marshal dill", "load loads",
     CALL "(?!\\w+\\.dumps\\()"},
    {&loading, PYTHON, false, "yaml", "load load_all unsafe_load", CALL "(?!.*(?:Safe|Base))"},
    {&overflow, C_FAMILY, false, "- std", "gets", CALL},
    {&overflow, C_FAMILY, false, "- std", "scanf fscanf sscanf", CALL "[^\"]*+\"[^\"]*%[s[]"},
    {&overflow, C_FAMILY, false, "- std", "sprintf",
     CALL "[^\"]*+\"[^\"]*%s[^\"]*\",.*\\b(?:argv|getenv)\\b"},
    {&overflow, C_FAMILY, false, "- std", "strcpy strcat", CALL "[^,]*,(?:argv\\[|getenv\\()"},
    {&format, C_FAMILY, false, "- std", "printf fprintf syslog",
     "^(?:printf\\(|(?:fprintf|syslog)\\(\\w+,)[a-z][\\w.>\\[\\]-]*\\)"},
    {&unverified, PYTHON, false, NULL,
     "get post put patch delete head request stream Client AsyncClient", CALL ".*\\bverify=False"},
    {&unverified, PYTHON, false, NULL, "check_hostname verify_mode cert_reqs",
     "^(?:check_hostname=False|(?:verify_mode|cert_reqs)=(?:ssl\\.)?CERT_NONE)"},
    {&unverified, PYTHON, false, "session client s", "verify", "^verify=False"},
    {&unverified, ANY, false, NULL,
     "_create_unverified_context AutoAddPolicy InsecureIgnoreHostKey", "^"},
    {&unverified, ANY, false, NULL, "rejectUnauthorized NODE_TLS_REJECT_UNAUTHORIZED",
     "^\\w+[:=](?:false|\"?0)"},
    {&unverified, GO | RUST, false, NULL,
     "InsecureSkipVerify danger_accept_invalid_certs danger_accept_invalid_hostnames",
     "^\\w+[:=(]true"},
    {&unverified, C_FAMILY, false, NULL, "curl_easy_setopt SSL_CTX_set_verify SSL_set_verify",
     "CURLOPT_SSL_VERIFY(?:PEER|HOST),(?:0|false)|,SSL_VERIFY_NONE,"},
    {&unverified, SHELL, false, "-", "curl wget",
     "^curl[^|]* (?:-[a-zA-Z]*k[a-zA-Z]*|--insecure)\\b|--no-check-certificate"},
    {&download, SHELL, false, "-", "curl wget", "^[^|]*\\| ?(?:sudo )?(?:-\\w+ )?(?:ba|z)?sh\\b"},
    {&writable, ANY, false, NULL, "chmod fchmod chmodSync Chmod from_mode set_mode",
     "[ ,(](?:0o?)?777\\b(?<!&0777|&0o777)|^chmod .*\\b[ao]\\+r?w"},
    {&temporary, PYTHON, false, "tempfile", "mktemp", CALL},
    {&temporary, C_FAMILY, false, "- std", "mktemp tmpnam tempnam", CALL},
    {&credential, ANY, false, NULL, SV_AT_LITERAL,
     "(?i)^\"?\\w*(?:password|passwd|secret|api_?key|secret_?key|(?:auth|access)_?token)\"?:?[:=]"
     "\"(?=[^\"]*\\d)(?=[^\"]*(?-i)[a-z])(?![^\"]*(?:example|test|dummy|change|xxx|your|passw|"
     "secret|://))[^\"\\s{}<$]{8,}\""},
    {&measuring, C_FAMILY, false, "-", "for",
     "^for\\([^;]*;[^;]*<=?(?:\\(\\w+\\))?strlen\\((?!\")"},
    {&querying, ANY, true, NULL, QUERY_CALLS,
     CALL CONTEXT "f?\"\\s*(?i:select)\\s(?!.*(?i:\\blimit\\b))"},
    {&querying, PYTHON, true, "objects", "get", CALL},
    {&copying, PYTHON | SCRIPT, true, NULL, SV_AT_REBOUND,
     "^(\\w+)=(?:" SELF "\\+\\[|" SELF "\\.concat\\(|\\[(?:\\.\\.\\.|\\*)" SELF ",)"},
    {&compiling, GO, true, "regexp", "MustCompile Compile", CALL TEXT ",?\\)"},
    {&compiling, RUST, true, NULL, "Regex", "^Regex::new\\(" TEXT ",?\\)"},
    {&compiling, C_FAMILY, true, "std", "regex", "^regex(?: \\w+)?[({]" TEXT "[)}]"},
    {&backtracking, PYTHON, false, "re regex",
     "compile match fullmatch search sub split findall finditer", CALL "\"[^\"]*" NESTED},
    {&backtracking, SCRIPT, false, NULL, "RegExp " SV_AT_REGEX, "^(?:RegExp\\(|re)\"[^\"]*" NESTED},
};

const size_t sv_hazard_count = SV_COUNT(sv_hazards);

_Static_assert(SV_COUNT(sv_hazards) <= SV_MAX_HAZARDS, "a set of hazards is one word");
