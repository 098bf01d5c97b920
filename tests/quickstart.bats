#!/usr/bin/env bats
# A new user's first minutes.

load helpers

@test "the quick start promotes one edit, holds another, and leaves nothing behind" {
    rerun_as_user
    local before
    before=$(tree_checksum "$SOURCE_DIR/contrib")
    mkdir "$TEST_DIR/tmp"
    TMPDIR=$TEST_DIR/tmp run limited "$SOURCE_DIR/contrib/quickstart" --no-setup
    assert_status 0
    [[ $output == *"Score 100/100"*"Promoted: 2 changes"*"Score 69/100"*"Held: "* ]]
    assert_equal "$(ls -A "$TEST_DIR/tmp")" ""
    assert_equal "$(tree_checksum "$SOURCE_DIR/contrib")" "$before"
}
