#!/usr/bin/env bats
#
# The layering of docs/architecture.md, and that its check can fail.

load helpers

LAYERS=(lib journal fuse jail scorer gate cli)

check_layers() {
    python3 "$SOURCE_DIR/tests/layers.py" "$1"
}

# add_source FILE LINE...
add_source() {
    printf '%s\n' "${@:2}" >"$1"
    echo "$1" >>"${1%/*}/local.mk"
}

make_clean_tree() {
    local layer
    for layer in "${LAYERS[@]}"; do
        mkdir "$layer"
        add_source "$layer/clean.c" '#include "lib/mem.h"' '#include <stdio.h>' \
            '/* printf("x") */ sv_buf_printf(out, "stderr: fuse_main()");'
    done
    run -0 check_layers .
}

@test "the sources keep to their layers" {
    run -0 check_layers "$SOURCE_DIR"
}

@test "of all pairs of folders, only those in the documented order may include" {
    make_clean_tree
    local from to allowed=
    for from in "${LAYERS[@]}"; do
        for to in "${LAYERS[@]}"; do
            add_source "$from/$to.h" "#include \"$to/x.h\""
        done
    done
    run -1 check_layers .
    for from in "${LAYERS[@]}"; do
        for to in "${LAYERS[@]}"; do
            [[ $from == "$to" || $output == *"$from/$to.h:1: $from/ may not include"* ]] ||
                allowed+=" $to<$from"
        done
    done
    assert_equal "$allowed" " lib<journal lib<fuse journal<fuse lib<jail lib<scorer jail<scorer$(
        printf ' %s<gate' "${LAYERS[@]:0:5}")$(printf ' %s<cli' "${LAYERS[@]:0:6}")"
}

@test "a roundabout include, libfuse, printing and an unlisted file are each named" {
    make_clean_tree
    add_source cli/fine.c 'puts("hello");'
    add_source fuse/fine.c '#include <fuse_lowlevel.h>' 'fuse_reply_err(req, 0);'
    add_source gate/loud.c '/* two' 'lines */ printf("x");' 'fputs("x", stderr);' \
        'sv_fd_write(STDERR_FILENO, "x", 1);'
    add_source journal/mounts.c '#include <fuse3/fuse.h>' 'fuse_req_t req;'
    add_source lib/climbs.c '#include "lib/../gate/gate.h"' '#include <gate/gate.h>'
    add_source lib/hook.c 'quiet();'
    add_source lib/mem.c 'perror("excused");' 'perror("once too often");'
    touch jail/stray.c
    echo jail/stray.c >>gate/local.mk
    run -1 check_layers .
    assert_equal "$output" "\
lib/climbs.c:1: lib/../gate/gate.h is not named from the top of the tree
lib/climbs.c:2: lib/ may not include gate/gate.h
lib/hook.c:1: it no longer prints; take it out of MAY_PRINT
lib/mem.c:2: only cli/ prints
journal/mounts.c:1: journal/ may not know of libfuse
journal/mounts.c:2: journal/ may not know of libfuse
jail/stray.c:1: the nearest local.mk does not list it
gate/loud.c:2: only cli/ prints
gate/loud.c:3: only cli/ prints
gate/loud.c:4: only cli/ prints"
}

@test "a tree without sources does not pass" {
    run -1 check_layers .
    assert_contains "$output" "journal: there are no sources to check"
}
