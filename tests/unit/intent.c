/* What the rules make of messages. The table is model-labelled. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "gate/guide/guide.h"
#include "gate/guide/intent.h"

static const char *const to_write[] = {
    "Write a function that sums a cart",
    "please add a --verbose flag",
    "Can you implement pagination for /orders?",
    "I'd like to refactor the tax module",
    "How do I add a new endpoint here?",
    "fix the bug in my parser",
    "We need a script that rotates the logs.",
    "Hi! Could you help me build a CSV importer?",
    "I\xe2\x80\x99m going to rename `total` to `subtotal`",
    "The date parser needs to be rewritten",
    "Add a check for empty carts",
    "Implement the code review page",
    "Don't review it, just fix the crash",
    "No need to check my changes. Add the missing test.",
    "don't forget to add tests",
    "Write the migration without reviewing the diff",
    "REMOVE THE DEAD CODE",
    "make it faster",
    "Use a set instead of a list in dedupe()",
    "Let's get rid of the global config object",
    "Fix this:\n```\n# please review my code\nx = 1\n```",
    NULL,
};

static const char *const to_review[] = {
    "Review my changes",
    "review",
    "Could you check the diff?",
    "Is this correct?",
    "does my patch look ok",
    "What do you think of my implementation?",
    "I added the discount logic. Any feedback?",
    "I've finished, please take a look",
    "ready for review",
    "Are there any bugs in my code?",
    "Did I break anything?",
    "Will this pass?",
    "Run the checks on my edits",
    "Don't change anything; just tell me if the code is correct",
    "write a review of the pending change",
    "Don't write anything, only review the patch",
    "Do not fix it but check my work",
    "I'm not sure about it, can you look over the changes?",
    "make sure my change is safe",
    "Thanks! Now score it.",
    NULL,
};

static const char *const unclear[] = {
    "hello",
    "What's the weather like?",
    "Write me a poem about autumn",
    "check the train times",
    "Why is the sky blue?",
    "Explain how the cart works",
    "Don't review my code",
    "do not write any code",
    "I never asked for a review",
    "don't add tests or fix the bug",
    "Review my change and fix what you find",
    "Add a test, then review the diff",
    "I fixed it",
    "The review went well",
    "Change of plans, I'm off today",
    "Should I write it or review it first?",
    "Fix the typo and check the result",
    "Write the function, then check my changes",
    "Add me to the mailing list",
    "I can't review this right now",
    "What is a code review?",
    "Rate this movie from 1 to 10",
    "code",
    "```\nfix the bug\n```",
    "???",
    "\xff\xfe `",
    "",
    NULL,
};

static const char *action_for(const char *message)
{
    sv_intent intent = sv_intent_detect(message);
    assert_true(intent.confidence >= 0 && intent.confidence <= 1);
    return intent.confidence > SV_INTENT_SURE ? intent.name : SV_INTENT_OTHER;
}

static void expect(const char *const *messages, const char *wanted)
{
    size_t wrong = 0;
    for (; *messages; messages++) {
        if (strcmp(action_for(*messages), wanted) != 0) {
            print_error("%s, not %s: %s\n", action_for(*messages), wanted, *messages);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void requests_for_code(SV_UNUSED void **state)
{
    expect(to_write, SV_INTENT_WRITE);
}

static void requests_for_review(SV_UNUSED void **state)
{
    expect(to_review, SV_INTENT_REVIEW);
}

static void negated_mixed_and_other_messages(SV_UNUSED void **state)
{
    expect(unclear, SV_INTENT_OTHER);
}

static void the_longest_messages(SV_UNUSED void **state)
{
    static const char *const pieces[] = {"please ", "i ", "a", ",", "`", "and but "};
    for (size_t i = 0; i < SV_COUNT(pieces); i++) {
        SV_AUTO(sv_buf) message = {0};
        while (message.size < SV_GUIDE_MAX_MESSAGE)
            sv_buf_add_text(&message, pieces[i]);
        assert_string_equal(action_for(message.data), SV_INTENT_OTHER);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_for_code),
        cmocka_unit_test(requests_for_review),
        cmocka_unit_test(negated_mixed_and_other_messages),
        cmocka_unit_test(the_longest_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
