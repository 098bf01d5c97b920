/* A message is cut into clauses of lower-case words. Each clause votes by its strongest cue that no
 * negation precedes, and the confidence is the winner's share of the votes, so a message that asks
 * for two things is never sure.
 */
#include "gate/guide/intent.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/text.h"
#include "scorer/source/regex.h"

#define FIRM 3.0
#define FAIR 1.5
#define FAINT 0.5
#define DOUBT 0.5 /* a vote that goes to nobody */
#define MAX_CLAUSES 200
#define MAX_CLAUSE 1000
#define TYPESET_APOSTROPHE "\xe2\x80\x99"

typedef enum {
    OTHER,
    WRITE,
    REVIEW,
    KINDS,
} kind;

static const char *const names[KINDS] = {SV_INTENT_OTHER, SV_INTENT_WRITE, SV_INTENT_REVIEW};

/* What may stand before the verb of a request. */
#define ASKING                                                                                     \
    "^(?:(?:please|pls|kindly|then|and|but|be|able|just|now|also|first|next|ok|okay|so|hey|hi|"    \
    "hello|go|ahead|quickly|only|can|could|would|will|should|shall|must|you|u|i|we|id|ill|im|"     \
    "am|are|someone|want|wanna|like|love|need|have|going|about|plan|trying|try|time|ready|to|"     \
    "lets|let|us|me|help|how|do|mind|start|by|my task is|whats the best way|dont forget) )*"
#define MAKE                                                                                       \
    "(?:writ|implement|add|creat|build|mak|fix|refactor|renam|remov|delet|updat|chang|rewrit|"     \
    "generat|port|convert|extend|replac|mov|extract|split|optimi[sz]|patch|modif|migrat|"          \
    "introduc|handl|support|cod|develop|simplif|improv|upgrad|bump|drop|edit|repair|resolv|"       \
    "correct|debug|wir|clean|tid|speed|set up|scaffold|draft|swap|insert|switch|turn|wrap|cach|"   \
    "put|us|document|get rid of|get started on|start on|stor|expos|enabl|disabl|deprecat|inlin|"   \
    "hook|throw|rais|return|translat|structur|design|reduc|allow|finish|pars|sort|work on)(?:e|"   \
    "y|y?ing)?\\b"
#define JUDGE                                                                                      \
    "(?:(?:re ?)?(?:review|check|scor)|double check|sanity check|audit|assess|evaluat|critiqu|"    \
    "inspect|grad|rat|verif|validat|examin|vet|proofread|judg)(?:e|y|y?ing)?\\b"
#define WORK                                                                                       \
    "(?:code|changes?|diff|patch|edits?|work|implementation|solution|fix|refactor(?:ing)?|pr|"     \
    "pull request|commit|submission|function|class|module|files?|tests?|version|attempt|"          \
    "(?:what|everything) (?:i|ive|we|weve)|\\w+_\\w+)\\b"
#define THING                                                                                      \
    "(?:function|method|class|script|module|endpoint|tests?|feature|parser|program|command|"       \
    "flag|option|helper|component|handler|api|cli|migration|bug|support|route|query|one liner|"    \
    "regex|wrapper)\\b"
#define GOOD                                                                                       \
    "(?:ok|okay|good|right|correct|fine|safe|ready|sound|acceptable|clean|idiomatic|wrong|"        \
    "mergeable)\\b"
#define SOME "(?:\\w+ ){0,4}"

/* The first row that matches decides for its clause. */
static const struct {
    kind kind;
    double weight;
    const char *pattern;
} cues[] = {
    {OTHER, FIRM,
     ASKING MAKE " " SOME "(?:poem|story|joke|essay|haiku|song|coffee|tea|sandwich|dinner|"
                 "reservation|meeting|(?:an|the) email to|letter)\\b"},
    {OTHER, FIRM, ASKING MAKE " (?:me|us) (?:to|from|on|in)\\b"},
    {OTHER, FAIR, "^what(?:s| is| are) (?:an? \\w|meant)"},
    {REVIEW, FIRM,
     ASKING "(?:make sure|confirm|(?:see|tell me|let me know) (?:if|whether)) " SOME WORK},
    {REVIEW, FIRM, ASKING "(?:re ?)?run (?:the |your |all )*(?:checks|tests|gate)\\b"},
    {REVIEW, FIRM,
     ASKING "(?:(?:write|give|do|get|run) )?(?:me )?(?:an? (?:\\w+ )?|code )?review\\b"},
    {REVIEW, FIRM,
     ASKING JUDGE
     "(?: (?:it|them|again)\\b| (?:this|that|these)(?:$| for| again| over| before)|$| " SOME WORK
     ")"},
    {REVIEW, FIRM,
     "\\b(?:look(?:ing)? (?:at|over|through)|(?:go|read|glance) (?:at|over|through)|eyes on|think "
     "(?:of|about)|(?:thoughts|opinion|comments) on) (?:it$|this$|" SOME WORK ")"},
    {REVIEW, FIRM, "\\b(?:take a look|have a look|look (?:it|this) over|ptal|lgtm)(?: please)?$"},
    {WRITE, FIRM, ASKING MAKE " (?!of\\b)\\w"},
    {REVIEW, FIRM,
     "\\b(?:(?:feedback|thoughts)(?: on| about| please|$)|once over|(?:for|needs?|wants?|like) "
     "(?:an? )?(?:code )?review\\b|second opinion)"},
    {REVIEW, FIRM, "^(?:is|are|does|do) (?:it |this |that |(?:\\w+ ){0,3}" WORK " )" SOME GOOD},
    {REVIEW, FIRM,
     "\\b(?:wrong with|(?:bugs?|problems?|issues?|mistakes?|errors?) (?:in|with)) "
     "(?:my|this|these|our|the pending|what)\\b"},
    {REVIEW, FIRM,
     "\\b(?:(?:did|have) (?:i|we) (?:break|broken|miss|forg[eo]t|get)|what do you think$|how good "
     "is|anything (?:i|we) (?:should|could)|how did i do|how (?:does|do|is) " SOME
     "looks?$|(?:will|would|does) (?:it|this|my \\w+) (?:pass|land|score)|(?:my|what|the) score)"},
    {WRITE, FIRM, "\\b(?:need|want|like|give me|show me) (?:an?|some|new|another) " SOME THING},
    {WRITE, FIRM,
     "\\b(?:needs?|has|have|should|must) (?:to )?(?:be )?"
     "(?:fix|rewritt?|implement|refactor|add|renam|updat|remov|chang)(?:ed|en|ing)\\b"},
    {OTHER, FAIR,
     "^(?:who|when|where|why|explain|describe|thanks|thank you|hello$|hi$|good morning|bye)\\b"},
    {REVIEW, FAIR, ASKING JUDGE " the (?:result|outcome)"},
    {REVIEW, FAINT, ASKING JUDGE},
    {REVIEW, FAINT,
     "\\b(?:i|ive|we|weve|im) (?:have |am |just )*(?:done|finished|wrote|\\w+ed)\\b"},
    {WRITE, FAINT, "\\b" MAKE " " SOME THING},
};

/* "Not sure" and "don't forget" refuse nothing. */
static const char negation[] = "\\b(?:dont|not|cant|cannot|never|no|without|stop|wont|shouldnt|"
                               "neednt|instead of|rather than)\\b(?! (?:sure|forget|know|mind))";
/* Words that start a clause. After "and" or "or", a verb must follow: "tax and total" is one thing.
 */
static const char joint[] = " (?:but|then|however|(?:and|or)(?= (?:then |also |please )?(?:" MAKE
                            "|" JUDGE "|tell|dont|do not))|(?=please ))\\b ?";

typedef struct {
    sv_regex cues[SV_COUNT(cues)];
    sv_regex negation;
    sv_regex joint;
    double votes[KINDS];
    size_t clauses;
} ballot;

static void ballot_free(ballot *b)
{
    for (size_t i = 0; i < SV_COUNT(cues); i++)
        sv_regex_free(&b->cues[i]);
    sv_regex_free(&b->negation);
    sv_regex_free(&b->joint);
}

/* Returns whether the clause ends under a negation. */
static bool vote(ballot *b, const char *clause, size_t size)
{
    size_t length = 0;
    bool negated = sv_regex_search(&b->negation, clause, size) == SV_REGEX_YES;
    if (negated)
        sv_regex_group(&b->negation, 0, &size, &length);
    size -= size && clause[size - 1] == ' ';
    for (size_t i = 0; size && i < SV_COUNT(cues); i++) {
        if (sv_regex_search(&b->cues[i], clause, size) == SV_REGEX_YES) {
            b->votes[cues[i].kind] = fmax(b->votes[cues[i].kind], cues[i].weight);
            break;
        }
    }
    return negated;
}

static void end_sentence(ballot *b, sv_buf *words)
{
    const char *at = sv_buf_text(words);
    size_t left = SV_MIN(words->size, MAX_CLAUSE);
    bool negated = false;
    while (left && b->clauses++ < MAX_CLAUSES) {
        size_t size = left;
        size_t gap = 0;
        if (sv_regex_search(&b->joint, at, left) == SV_REGEX_YES)
            sv_regex_group(&b->joint, 0, &size, &gap);
        /* "Do not add or fix" refuses both. */
        negated = (negated || vote(b, at, size)) && sv_text_starts(at + size, " or ");
        at += size + gap;
        left -= size + gap;
    }
    if (words->size)
        sv_buf_resize(words, 0);
}

/* Code in the message asks for nothing, so it is read as the one word "code". */
static const char *skip_code(const char *at)
{
    const char *fence = sv_text_starts(at, "```") ? "```" : "`";
    const char *end = strstr(at + strlen(fence), fence);
    return end ? end + strlen(fence) : NULL;
}

static void read_message(ballot *b, const char *at)
{
    SV_AUTO(sv_buf) words = {0};
    while (*at) {
        const char *next = *at == '`' ? skip_code(at) : NULL;
        unsigned char c = (unsigned char)*at;
        if (next)
            sv_buf_add_text(&words, "code");
        else if (sv_text_starts(at, TYPESET_APOSTROPHE))
            next = at + strlen(TYPESET_APOSTROPHE);
        else if (isalnum(c) || c == '_')
            sv_buf_add_char(&words, (char)tolower(c));
        else if (strchr(",;:!?\n", c) || sv_text_starts(at, " - ") ||
                 (c == '.' && !isalnum((unsigned char)at[1])))
            end_sentence(b, &words);
        else if (c != '\'' && words.size && words.data[words.size - 1] != ' ')
            sv_buf_add_char(&words, ' ');
        at = next ?: at + 1;
    }
    end_sentence(b, &words);
}

sv_intent sv_intent_detect(const char *message)
{
    SV_AUTO(ballot) b = {0};
    for (size_t i = 0; i < SV_COUNT(cues); i++)
        sv_regex_compile_builtin(cues[i].pattern, &b.cues[i]);
    sv_regex_compile_builtin(negation, &b.negation);
    sv_regex_compile_builtin(joint, &b.joint);
    read_message(&b, message);

    /* A greeting beside a request does not weaken it. */
    if (b.votes[OTHER] < FIRM && fmax(b.votes[WRITE], b.votes[REVIEW]) >= FIRM)
        b.votes[OTHER] = 0;
    kind best = OTHER;
    double total = DOUBT;
    for (kind k = 0; k < KINDS; k++) {
        total += b.votes[k];
        best = b.votes[k] > b.votes[best] ? k : best;
    }
    double share = b.votes[best] > 0 ? b.votes[best] / total : 0.5;
    return (sv_intent){names[best], round(100 * share) / 100};
}
