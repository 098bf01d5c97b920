#!/usr/bin/env bats
# What a snippet cannot reach, and how each limit ends it. Every hog has a bound of its own, so a
# broken jail fails a test and leaves the machine alone.
# shellcheck disable=SC2016 # the jailed shell expands these

load helpers

# snippet LANGUAGE CODE [OPTION...]; a later option wins over the patient time limit.
snippet() {
    printf '%s\n' "$2" >"$TEST_DIR/snippet"
    run --separate-stderr sentvibe exec --json --lang "$1" --timeout-ms 60000 "${@:3}" \
        "$TEST_DIR/snippet"
}

# A time to sleep for, by which the test knows its own processes.
mark() {
    echo "99.$$$BATS_TEST_NUMBER"
}

sleeping() {
    pgrep -fx "sleep $(mark)" >/dev/null
}

none_sleeping() {
    ! sleeping
}

@test "an endless loop and a sleep run out of time, and their output is kept" {
    for code in 'while :; do :; done' 'exec >&- 2>&-; sleep 80' 'kill -STOP $$'; do
        snippet sh "echo begun; $code" --timeout-ms 400
        assert_json '.verdict == "timeout" and .output == "begun\n" and .executionTimeMs >= 400'
    done
}

@test "a fork storm is stopped, and leaves nothing" {
    snippet sh "echo begun; for i in \$(seq 400); do sleep $(mark) & done; echo survived"
    assert_json '.verdict == "error" and .limit == "processes" and .output == "begun\n"'
    none_sleeping
}

@test "a memory hog is stopped, on the heap and in a shared mapping" {
    for hog in 'b"x" * (4 << 20)' 'mmap.mmap(-1, 4 << 20)'; do
        snippet python "import mmap, time
print('begun', flush=True)
kept = [$hog for _ in range(40)]
time.sleep(80)"
        assert_json '.verdict == "memory" and .output == "begun\n" and .memoryUsedKb >= 65536'
    done
    snippet python 'print(len(b"x" * (80 << 20)))' --memory-mb 128
    assert_json '.verdict == "ok" and .memoryUsedKb >= 81920 and .memoryUsedKb < 102400'
}

@test "an output flood is cut at the limit" {
    snippet sh 'yes | head -c 50000000; sleep 80'
    assert_json '.verdict == "output-limit" and .output == "y\n" * 32768'
}

@test "the stack holds 100 KiB of frames, and not 1,000" {
    snippet c '#include <stdio.h>
static int dive(int n) { volatile char pad[1024] = {0}; return n ? dive(n - 1) + pad[n % 9] : 0; }
int main(void) { printf("%d\n", dive(100)); fflush(stdout); return dive(1000); }'
    assert_json '.verdict == "error" and .limit == "stack" and .output == "0\n"'
}

@test "filling the scratch space ends the snippet" {
    snippet sh 'echo begun; head -c 200000000 /dev/zero >file; sleep 80'
    assert_json '.verdict == "error" and .limit == "scratch" and .output == "begun\n"'
}

@test "no file outside can be read, and only the scratch directory written" {
    mkdir "$STATE"
    echo secret | tee "$PROJECT/f" "$HOME/f" "$STATE/f" >"$TEST_DIR/f"
    snippet sh "cat '$PROJECT/f' '$HOME/f' '$STATE/f' '$TEST_DIR/f' '/proc/self/root/..$TEST_DIR/f'
        ls -d /etc/passwd /home /run /sys /var /proc/sys /proc/1 /dev/tty
        for place in / /dev /etc /usr /usr/bin /tmp; do test -w \$place && echo \$place; done
        awk '\$4 !~ /^ro/ { print \$2 }' /proc/self/mounts"
    assert_json '.output == "/tmp\n/tmp\n"'
}

@test "a project, home and state beneath a system directory stay hidden, under any name" {
    mkdir -p local/{bin,app/.git,app/sub,home,state,alias,src/other}
    touch local/{bin,app,home,state,src/other}/f
    run limited unshare --map-root-user --mount sh -ec '
        cp "$1" ./sentvibe
        mount --bind local /usr/local
        mount --bind /usr/local/home /usr/local/alias
        echo "find /usr/local -name f" | HOME=/usr/local/home SENTVIBE_STATE_DIR=/usr/local/state \
            ./sentvibe -C /usr/local/app/sub exec --lang sh -' sh "$SENTVIBE"
    assert_equal "$output" /usr/local/bin/f
}

@test "the test's own listeners cannot be reached" {
    run limited python3 - "$SENTVIBE" "$TEST_DIR" <<'PYTHON'
import select, socket, subprocess, sys
servers = [socket.create_server(("127.0.0.1", 0)),
           socket.create_server(sys.argv[2] + "/socket", family=socket.AF_UNIX),
           socket.create_server("\0" + sys.argv[2], family=socket.AF_UNIX)]
targets = [(int(server.family), server.getsockname()) for server in servers]
code = f"""import socket
for family, address in {targets}:
    try:
        socket.socket(family).connect(address)
    except PermissionError:
        print("refused")
"""
subprocess.run([sys.argv[1], "exec", "--lang", "python", "-"], input=code.encode(), check=True)
print(len(select.select(servers, [], [], 0)[0]), "reached")
PYTHON
    assert_equal "$output" $'refused\nrefused\nrefused\n0 reached'
}

@test "nothing is inherited: environment, descriptors, capabilities or core dumps" {
    SECRET=hunter2 snippet sh 'env | grep -c hunter2; ls /proc/self/fd | xargs
        grep -E "^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|Seccomp):" /proc/self/status | cut -f2 | xargs
        awk "/core file/ { print \$6 <= 1 }" /proc/self/limits' 7<"$PROJECT"
    none=0000000000000000
    assert_equal "$(jq -r .output <<<"$output")" "0
0 1 2 3
$none $none $none $none 1 2
1"
}

@test "the filter refuses namespaces, tracing and memory that cannot be counted" {
    snippet c '#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#define FAILS(call, reason) if ((long)(call) != -1 || errno != reason) puts(#call)
int main(void)
{
    int pair[2];
    struct rlimit limit = {0};
    FAILS(unshare(CLONE_NEWUSER), ENOSYS);
    FAILS(syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0), EPERM);
    FAILS(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0), EPERM);
    FAILS(syscall(SYS_clone3, 0, 0), ENOSYS);
    FAILS(mount("none", "/tmp", "tmpfs", 0, 0), ENOSYS);
    FAILS(ptrace(PTRACE_TRACEME, 0, 0, 0), ENOSYS);
    FAILS(prlimit(1, RLIMIT_NOFILE, &limit, 0), ENOSYS);
    FAILS(syscall(SYS_prlimit64, 0, RLIMIT_CORE, 1L << 32, 0), EPERM);
    FAILS(setrlimit(RLIMIT_CORE, &limit), EPERM);
    FAILS(memfd_create("m", 0), ENOSYS);
    FAILS(shmget(IPC_PRIVATE, 4096, 0600), ENOSYS);
    FAILS(mmap(0, 4096, PROT_READ, MAP_SHARED, open("/dev/zero", O_RDWR), 0), ENODEV);
    FAILS(fcntl(1, F_SETPIPE_SZ, 1 << 20), EPERM);
    FAILS(write(0, "x", 1), EPERM);
    FAILS(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), EACCES);
    printf("%d %d\n", socketpair(AF_UNIX, SOCK_STREAM, 0, pair), getrlimit(RLIMIT_CORE, &limit));
}'
    assert_json '.verdict == "ok" and .output == "0 0\n"'
}

@test "nothing outlives the snippet, or a SentVibe that is killed" {
    snippet sh "setsid sleep $(mark) & sleep 0.1"
    assert_json '.verdict == "ok"'
    none_sleeping
    echo "setsid sleep $(mark) & wait" >snippet.sh
    for signal in TERM KILL; do
        "$SENTVIBE" exec --lang sh --timeout-ms 100000 snippet.sh 3>&- &
        wait_until sleeping
        kill -"$signal" $!
        wait $! || true
        TIME_LIMIT=20 wait_until none_sleeping
    done
}

@test "the corners of the limits hold without root too" {
    ! is_root || skip "the unit tests run as root by themselves"
    limited "$BUILD_DIR/tests/unit/strict"
}

@test "as an ordinary user" {
    rerun_file_as_user
}
