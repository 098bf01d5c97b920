#!/usr/bin/env bats
# denyRead and denyWrite, by every way that a file can be reached.

load helpers
load view

setup() {
    common_setup
    mkdir -p secrets app
    echo token | tee .env app/.env >secrets/key
    ln .env alias-env && ln secrets/key alias-key && ln -s .env link-env && echo x >plain
    configure '{"denyWrite": ["secrets/**"], "denyRead": [".env"]}'
    enter_view
}

assert_denied() {
    local command
    for command; do
        run limited sh -c "$command"
        assert_contains "$command: $output" "Permission denied"
        refute_contains "$output" token
    done
}

@test "denyRead holds for the file under any name, and leaves listings alone" {
    assert_denied 'cat .env' 'cat app/.env' 'cat alias-env' 'cat link-env' 'cat <>.env' \
        'ln .env x' 'ln alias-env x' 'mv .env x' 'mv app other' 'rm .env' 'mv alias-env x'
    limited chmod 600 alias-env
    assert_denied 'cat alias-env'
    sentvibe discard --yes .env
    assert_denied 'cat alias-env'
    limited ls -lA . app
    assert_holds secrets/key token
}

@test "a file that must not be read cannot be reopened after it is removed" {
    python <<'END'
fd = os.open("app/.env", os.O_WRONLY)
os.unlink("app/.env")
try:
    sys.exit(open(f"/proc/self/fd/{fd}").read())
except PermissionError:
    pass
END
}

@test "denyWrite holds for every kind of change" {
    assert_denied 'echo x >secrets/key' 'echo x >>alias-key' 'echo x >secrets/new' \
        'truncate -s 0 secrets/key' 'chmod 600 secrets/key' 'touch secrets/key' 'rm secrets/key' \
        'mkdir secrets/d' 'ln -s x secrets/l' 'ln plain secrets/l' 'ln secrets/key x' \
        'mv secrets/key x' 'mv plain secrets/key' 'mv secrets open'
    run sentvibe status --json
    assert_json '.changes == []'
}

@test "denyWrite holds through a descriptor whose own name is gone" {
    assert_denied 'exec 5<alias-key && rm alias-key && echo x >>/proc/self/fd/5'
    assert_holds secrets/key token
}

@test "a refusal is journaled with its rule and its process" {
    assert_denied 'cat alias-env' 'rm secrets/key'
    assert_json 'map([.path, .rule, .operation, .command]) ==
        [[".env", "denyRead", "open", "cat"], ["secrets/key", "denyWrite", "unlink", "rm"]]' \
        "$(journal_json --op denied)"
}

@test "as an ordinary user" {
    rerun_file_as_user
}
