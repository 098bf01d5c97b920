#!/usr/bin/env bats
# A full-screen program under `sentvibe run`, in a real terminal emulator.
# shellcheck disable=SC2016 # the shell in the terminal expands these

load helpers

term() {
    limited tmux -f /dev/null -S "$TEST_DIR/tmux" "$@"
}

teardown() {
    term kill-server 2>/dev/null || true
    common_teardown
}

shows() {
    term capture-pane -p | grep -qF -- "$1"
}

# The alternate screen, the cursor and mouse reports.
modes_are() {
    [[ $(term display-message -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}') == "$1" ]]
}

is_cooked() {
    stty -aF "$(term display-message -p '#{pane_tty}')" | grep -q ' icanon .* echo '
}

start_program() {
    term send-keys 'clear; sh -c "echo \$\$ >../pid; exec sentvibe run --no-gate -- python3 full.py"' Enter
    wait_until shows "<key none"
    wait_until modes_are 101
}

assert_shell_is_back() {
    wait_until modes_are 010
    wait_until is_cooked
    term send-keys 'echo "<status $?>"' Enter
    wait_until shows "<status $1>"
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

@test "a full-screen program works, and the terminal comes back however it ends" {
    cat >full.py <<'EOF'
import curses, os, signal

def main(screen):
    curses.curs_set(0)
    curses.mousemask(curses.ALL_MOUSE_EVENTS)
    key = "none"
    while key != "q":
        if key == "k":
            os.kill(os.getpid(), signal.SIGKILL)
        screen.erase()
        screen.addstr("<key %s on %dx%d>" % (key, *screen.getmaxyx()[::-1]))
        key = screen.getkey()

signal.signal(signal.SIGHUP, signal.SIG_IGN)
try:
    curses.wrapper(main)
except KeyboardInterrupt:
    os._exit(6)
except curses.error:
    open("hung-up", "w")
os._exit(5)
EOF
    # This shell does nothing to mend a terminal.
    SHELL=/bin/sh term new-session -d -x 80 -y 24 "env TERM=xterm sh -i"
    start_program
    term send-keys Up
    wait_until shows "<key KEY_UP"
    term resize-window -x 70 -y 20
    wait_until shows "on 70x20>"
    term send-keys C-z
    wait_until modes_are 010
    wait_until is_cooked
    term send-keys fg Enter
    wait_until modes_are 101
    term send-keys x
    wait_until shows "<key x"
    term send-keys q
    assert_shell_is_back 5

    start_program
    term send-keys C-c
    assert_shell_is_back 6
    start_program
    term send-keys k
    assert_shell_is_back 137
    start_program
    kill -KILL "$(cat ../pid)"
    assert_shell_is_back 137

    start_program
    term kill-server
    wait_until has_ended "$(cat ../pid)"
    sentvibe run --no-gate -- test -e hung-up
}

@test "as an ordinary user" {
    rerun_file_as_user
}
