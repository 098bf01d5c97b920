#!/usr/bin/env bats
# Random operations on a view and on a plain directory must agree; see model.py.
# For a long run: SENTVIBE_TEST_MODEL_SEEDS="1 500" SENTVIBE_TEST_TIME_LIMIT=3600.

load helpers

@test "a view agrees with a plain directory, and so do its remount, replay and promotion" {
    local seeds
    read -ra seeds <<<"${SENTVIBE_TEST_MODEL_SEEDS:-1 3}"
    limited python3 "$SOURCE_DIR/tests/model.py" "$TEST_DIR/model" --seeds "${seeds[@]}"
}

@test "as an ordinary user" {
    SENTVIBE_TEST_MODEL_SEEDS="4 4" rerun_file_as_user
}
