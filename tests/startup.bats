#!/usr/bin/env bats
#
# libgit2, libarchive, libmicrohttpd and libjwt are loaded on first use.

load helpers

# Puts a file that is no library where the loader looks first.
break_library() {
    mkdir -p "$TEST_DIR/lib"
    SONAME=$(sed -n "s/^#define SV_$1_SONAME \"\(.*\)\"/\1/p" "$BUILD_DIR/config.h")
    echo broken >"$TEST_DIR/lib/$SONAME"
}

without_libraries() {
    limited env LD_LIBRARY_PATH="$TEST_DIR/lib" "$SENTVIBE" "$@"
}

@test "every function that we use is listed in lib/lazy" {
    run -0 nm -Du "$SENTVIBE"
    assert_contains "$output" fuse_
    assert_equal "$(grep -E ' (git|archive|MHD|jwt)_' <<<"$output")" ""
}

@test "without a library, only what needs it fails, and says why" {
    break_library LIBGIT2
    local git=$SONAME
    break_library LIBARCHIVE
    run -0 without_libraries run --no-gate -- true
    sentvibe run --no-gate -- sh -c 'echo new >notes.md'

    run -125 without_libraries submit
    assert_contains "$output" "cannot load $git"
    assert_contains "$output" "install the package"
    [[ ! -e notes.md ]]

    run -125 without_libraries export "$TEST_DIR/bundle"
    assert_contains "$output" "cannot load $SONAME"
    assert_equal "$(find "$TEST_DIR" -maxdepth 1 -name '*bundle*')" ""
    run -0 sentvibe submit
}

@test "without their libraries, serve and token say why" {
    break_library LIBMICROHTTPD
    run -125 without_libraries serve --port 0
    assert_contains "$output" "cannot load $SONAME"
    break_library LIBJWT
    run -125 without_libraries token --role agent
    assert_contains "$output" "cannot load $SONAME"
}
