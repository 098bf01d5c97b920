#!/usr/bin/env bats
# A person's edits to the real tree show in the view. The kernel is allowed to cache for a day, so
# each test first makes it learn the old state, and would wait in vain if it were not told.

load helpers
load view

# Every kind of edit, each after the view has shown what was there before.
follow_edits() {
    mkdir -p "$PROJECT/d/sub" && cd "$PROJECT/d" || return
    echo one | tee inplace renamed deleted chmodded sub/f >/dev/null
    ln -s first link
    cd "$MNT" || return
    wait_until lists d "chmodded deleted inplace link renamed sub"
    limited cat d/inplace d/renamed d/deleted d/sub/f
    limited readlink d/link
    is_missing d/created && is_missing d/moved

    "$@"
    (
        cd "$PROJECT/d" || exit
        echo two | dd of=inplace conv=notrunc status=none
        echo "a longer one" >draft && mv draft renamed
        rm deleted
        echo new >created
        chmod 600 chmodded
        ln -sfn second link
        mv sub moved
    )
    [[ -z ${stopped:-} ]] || kill -CONT "$stopped"
    cd "$MNT" || return

    wait_until holds d/inplace two
    wait_until holds d/renamed "a longer one"
    wait_until is_missing d/deleted
    wait_until holds d/created new
    wait_until stat_is d/chmodded %a 600
    wait_until stat_is d/link %N "'d/link' -> 'second'"
    wait_until holds d/moved/f one
    wait_until is_missing d/sub
    wait_until lists d "chmodded created inplace link moved renamed"
    echo again >"$PROJECT/d/moved/g"
    wait_until lists d/moved "f g"
}

@test "every kind of edit shows" {
    enter_view
    follow_edits true
}

overflow_the_queue() {
    cd "$PROJECT" && touch noise1 noise2 || return
    stopped=$(server_pid)
    kill -STOP "$stopped"
    python <<'END'
for i in range(int(open("/proc/sys/fs/inotify/max_queued_events").read()) + 2):
    os.utime("noise1" if i % 2 else "noise2")
END
}

@test "every kind of edit shows after the inotify queue has overflowed" {
    enter_view
    follow_edits overflow_the_queue
}

# A user namespace has inotify limits of its own.
@test "every kind of edit shows when watches have run out" {
    local limit
    for limit in max_inotify_watches=1 max_inotify_instances=0; do
        export -f follow_edits wait_until limited fail holds lists names_in stat_is is_missing
        # shellcheck disable=SC2016 # for the inner shell
        PROJECT=$PROJECT MNT=$MNT TIME_LIMIT=$TIME_LIMIT limited unshare -Urm bash -ec '
            echo "${1#*=}" >"/proc/sys/user/${1%=*}"
            sentvibe mount "$MNT"
            trap "cd \"$PROJECT\" && sentvibe unmount" EXIT
            follow_edits true
            exec 5<d/inplace && cat <&5
            echo six 1<>"$PROJECT/d/inplace"
            python3 -c "import os
while os.pread(5, 9, 0) != b\"six\\n\": pass"
            exec 5<&-' bash "$limit"
        rm -r d
    done
}

@test "an append goes after what a person has just written" {
    echo old >f
    enter_view
    python <<'END'
assert open("f").read() == "old\n"
with open(R + "/f", "w") as real:
    real.write("much longer\n")
with open("f", "a") as viewed:
    viewed.write("added\n")
assert open("f").read() == "much longer\nadded\n"
END
}

@test "a mapped store does not take out a person's later edit to the same page" {
    seq 1 9 >f
    enter_view
    python <<'END'
import mmap
memory = mmap.mmap(os.open("f", os.O_RDWR), 0)
memory[:1] = b"A"
os.pwrite(os.open(R + "/f", os.O_WRONLY), b"P", 16)
memory.close()
END
    sentvibe promote --yes --force --reason merge
    assert_equal "$(tr -d '\n' <"$PROJECT/f")" A2345678P
}

@test "writes to an open file are kept when a person moves its directory" {
    mkdir d && echo old >d/log
    enter_view
    python <<'END'
fd = os.open("d/log", os.O_WRONLY | os.O_APPEND)
os.rename(R + "/d", R + "/e")
while not os.path.exists("e"):
    pass
os.write(fd, b"new\n")
END
    assert_holds d/log $'old\nnew'
}

@test "a rename that fails pins nothing, and one that works takes a person's chmod along" {
    mkdir d e && echo old | tee d/f >e/f
    enter_view
    run ! python <<<'os.rename("d", "e")'
    echo new >"$PROJECT/d/f"
    wait_until holds d/f new
    limited touch d/g
    chmod 700 "$PROJECT/d"
    limited mv d moved
    remount
    stat_is moved %a 700
    run sentvibe status --json
    assert_json '.changes | all(.conflict | not)'
}

@test "a touched file is pinned, and status shows that both sides changed it" {
    echo old >f
    enter_view
    echo agent | limited tee f
    echo person >"$PROJECT/f" && touch "$PROJECT/marker"
    wait_until lists . "f marker"
    assert_holds f agent
    run sentvibe status --json
    assert_json '.changes | map([.path, .conflict]) == [["f", true]]'
}

@test "a file that is replaced by rename is never read as a mix, and never goes missing" {
    head -c 300000 /dev/zero >f
    enter_view
    python <<'END'
import threading
def replace():
    for i in range(1, 400):
        with open(R + "/draft", "wb") as draft:
            draft.write(bytes([i % 251]) * (300000 + i % 251))
        os.rename(R + "/draft", R + "/f")
person = threading.Thread(target=replace)
person.start()
while person.is_alive():
    data = open("f", "rb").read()
    assert data == data[:1] * (300000 + data[0]), (len(data), set(data))
END
}

@test "a running program and a mapping keep the old bytes when the file is replaced" {
    cp /bin/sh program && head -c 1000000 /dev/urandom >pack
    enter_view
    python <<'END'
import mmap, subprocess
old = open(R + "/pack", "rb").read()
memory = mmap.mmap(os.open("pack", os.O_RDONLY), 0, prot=mmap.PROT_READ)
shell = subprocess.Popen(["./program"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
for name in ("pack", "program"):
    open(R + "/draft", "w").write("new")
    os.rename(R + "/draft", R + "/" + name)
    while open(name, "rb").read() != b"new":
        pass
assert memory[:] == old
assert shell.communicate(b"printf %s $((6 * 7))") == (b"42", None) and shell.returncode == 0
END
}

@test "a working directory survives edits around it" {
    mkdir -p d/sub
    enter_view
    cd d/sub
    chmod 750 "$PROJECT/d" && touch "$PROJECT/d/new" "$PROJECT/d/sub/new"
    wait_until lists . new
    wait_until stat_is .. %a 750
    assert_equal "$(limited /bin/pwd -P)" "$MNT/d/sub"
}

@test "a branch switch shows, also where the agent once had a file" {
    mkdir only-main && echo main | tee f >only-main/g
    git_init
    git switch -qc other && git rm -qr only-main && mkdir only-other && echo other | tee f >only-other/g
    git add -A && git commit -qm other && git switch -q main
    enter_view
    limited sh -c 'cat f && touch only-main/draft && rm only-main/draft'
    git -C "$PROJECT" switch -q other
    wait_until holds f other
    wait_until lists . ".git f only-other"
    wait_until holds .git/HEAD "ref: refs/heads/other"
    assert_equal "$(limited git status --porcelain)" ""
}

@test "a new real file never shares its number with a pinned one" {
    seq 50 | xargs touch
    enter_view
    limited chmod 600 {1..50}
    (cd "$PROJECT" && rm {1..50} && touch {51..150})
    wait_until stat_is 150 %s 0
    assert_equal "$(limited stat -c %i {1..150} | sort -u | wc -l)" 150
}

@test "as an ordinary user" {
    rerun_file_as_user
}
