#!/usr/bin/env bats
# Completion: what the program offers, and what real shells make of it.
# shellcheck disable=SC2016 # the names of files look like expansions on purpose

load helpers

COMPLETION=$SOURCE_DIR/contrib/completion

# The words that are offered for the last argument, a line each.
offered() {
    sentvibe --complete "$@" | tr '\0' '\n' | sed -n '3~2p'
}

make_pending_files() {
    mkdir .sentvibe real-folder
    echo old >clash.txt
    touch real-file untouched
    sentvibe -s second status >/dev/null
    sentvibe memory add Prices are whole cents 2>/dev/null
    sentvibe run --no-gate -- sh -c 'mkdir -p src/deep "my docs"; echo new >clash.txt; touch -- "$@"' \
        sh src/deep/new.c 'my docs/read me' "it's" 'a$(touch ran)' 'b`touch ran`' 'c"d\e!' \
        $'line\nbreak' $'esc\e[2J' $'latin\xe9' 'é*[x]' 'k=v:w' -rf '~tilde' 2>/dev/null
    echo mine >clash.txt
}

# completes SHELL START_UP: each line of the table is the keys, " -> ", and the words that result.
completes() {
    local table
    table=$(
        cat <<'END'
sentvibe sta⇥ -> <sentvibe><status>
sentvibe --js⇥sub⇥--ask⇥ -> <sentvibe><--json><submit><--ask-review>
sentvibe help cali⇥ -> <sentvibe><help><calibrate>
sentvibe run --net n⇥ -> <sentvibe><run><--net><none>
sentvibe run --net=h⇥ -> <sentvibe><run><--net=host>
sentvibe run --profile op⇥ -> <sentvibe><run><--profile><opencode>
sentvibe run --allow-read=real-fi⇥ -> <sentvibe><run><--allow-read=real-file>
sentvibe run -- sentvibe-pro⇥ -> <sentvibe><run><--><sentvibe-promote>
sentvibe run cat real-fi⇥ -> <sentvibe><run><cat><real-file>
sentvibe exec -l jav⇥real-fi⇥ -> <sentvibe><exec><-l><javascript><real-file>
sentvibe mount -o ro,allow⇥real-⇥x -> <sentvibe><mount><-o><ro,allow_other><real-folder/x>
sentvibe -s sec⇥ -> <sentvibe><-s><second>
sentvibe -ssec⇥ -> <sentvibe><-ssecond>
sentvibe -C ~/link remove sec⇥ -> <sentvibe><-C><HOME/link><remove><second>
sentvibe rules no-wit⇥ -> <sentvibe><rules><no-witness>
sentvibe memory se⇥ -> <sentvibe><memory><search>
sentvibe resolve --agent ⇥ -> <sentvibe><resolve><--agent><clash.txt>
sentvibe diff sr⇥⇥⇥ -> <sentvibe><diff><src/deep/new.c>
sentvibe diff unt⇥ -> <sentvibe><diff><unt>
sentvibe -s second diff sr⇥ -> <sentvibe><-s><second><diff><sr>
sentvibe -C 'real-folder' diff ../cl⇥ -> <sentvibe><-C><real-folder><diff><../clash.txt>
sentvibe diff my⇥⇥ -> <sentvibe><diff><my docs/read me>
sentvibe diff "my d⇥⇥ -> <sentvibe><diff><my docs/read me>
sentvibe diff it⇥a⇥b⇥ -> <sentvibe><diff><it's><a$(touch ran)><b`touch ran`>
sentvibe diff 'it⇥ -> <sentvibe><diff><it's>
sentvibe diff "a⇥ -> <sentvibe><diff><a$(touch ran)>
sentvibe diff c\"⇥ -> <sentvibe><diff><c"d\\e!>
sentvibe diff li⇥es⇥la⇥ -> <sentvibe><diff><line\nbreak><esc\x1b[2J><latin\xe9>
sentvibe diff é⇥k=v:⇥\~⇥ -> <sentvibe><diff><\xc3\xa9*[x]><k=v:w><~tilde>
sentvibe diff ./-⇥-- -⇥ -> <sentvibe><diff><./-rf><--><-rf>
sentvibe-promote --can⇥ -> <sentvibe-promote><--candidate>
sentvibe-promote -y cl⇥ -> <sentvibe-promote><-y><clash.txt>
END
    )
    make_pending_files
    ln -s "$PROJECT" "$HOME/link"
    run limited python3 -B "$SOURCE_DIR/tests/completion.py" "$@" < <(awk -F ' -> ' '{print $1}' <<<"$table")
    assert_status 0
    diff -u <(awk -F ' -> ' '{print $2}' <<<"$table") - <<<"${output//$HOME/HOME}"
    [[ ! -e ran ]]
}

@test "bash completes" {
    completes bash "source '$COMPLETION/bash/sentvibe-promote'"
}

@test "bash completes beside the bash-completion package" {
    completes bash "source /usr/share/bash-completion/bash_completion; source '$COMPLETION/bash/sentvibe'"
}

@test "zsh completes" {
    completes zsh "fpath=('$COMPLETION/zsh' \$fpath); autoload -U compinit; compinit -u -D"
}

@test "the commands and options that are offered are those of --help" {
    local command
    assert_equal "$(offered '')" "$(sentvibe --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
    for command in $(offered ''); do
        assert_equal "$(offered "$command" -)" \
            "$(sentvibe "$command" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')"
    done
}

@test "values come from the program's tables" {
    assert_equal "$(offered rules '' | sort)" "$(sentvibe rules --json | jq -r '.rules[].name' | sort)"
    assert_equal "$(offered token --role '' | xargs)" "agent reviewer"
    assert_equal "$(offered memory '' | xargs)" "add list search remove"
    assert_equal "$(offered log --op re | xargs)" "rename release reject rewind resolve"
    assert_equal "$(offered history '')" last
    assert_equal "$(offered memory list '')$(offered list '')$(offered help run '')" ""
    assert_equal "$(offered submit --intent '')$(offered promote --candidate '')" ""
    id=$(sentvibe memory add --json Prices are whole cents | jq .id)
    assert_equal "$(offered memory remove '')" "$id"
}

@test "completing makes no state, and says nothing of a fault" {
    run sentvibe --complete -s ''
    run sentvibe --complete diff ''
    [[ ! -e $STATE ]]
    sentvibe status
    run sentvibe --complete -s typo diff ''
    assert_equal "$(offered -s '')" default
    for words in "nonsense --bogus -" "-C /missing diff x" "diff ../../x" "-s ../up diff x"; do
        read -ra arguments <<<"$words"
        assert_equal "$(sentvibe --complete "${arguments[@]}" 2>&1 >/dev/null)" ""
    done
}

@test "as an ordinary user" {
    rerun_file_as_user '^completing'
}
