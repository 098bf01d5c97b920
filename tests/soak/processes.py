"""The soak's own processes. Only its descendants are ever measured or signalled."""
import collections
import contextlib
import ctypes
import os
import re
import signal
import sys
import time
import traceback

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_CHILD_SUBREAPER = 36
CRASHES = {signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE,
           signal.SIGSYS}
# See journal/objects.c and fuse/actor.h.
CACHES = {r"/objects/\d+$": 64, r"^/proc/\d+/comm": 32}

Process = collections.namedtuple("Process", "pid name state parent cpu born")


def look_up(pid):
    try:
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(")")
    except OSError:
        return None
    fields = rest.split()
    cpu = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return Process(pid, name, fields[0], int(fields[1]), cpu, int(fields[19]))


def is_running(pid):
    process = look_up(pid)
    return bool(process) and process.state not in "ZX"


def family(root):
    """The root and its descendants."""
    children = collections.defaultdict(list)
    for process in filter(None, (look_up(int(n)) for n in os.listdir("/proc") if n.isdigit())):
        children[process.parent].append(process)
    found = [look_up(root)]
    for process in found:
        found.extend(children[process.pid])
    return found


def descends(pid, root):
    process = look_up(pid)
    while process and process.parent != root:
        process = look_up(process.parent)
    return bool(process)


@contextlib.contextmanager
def signaller(pid, root):
    """Gives a function that signals a descendant of root, and says whether it did.

    The descriptor is taken first, so that a number used again cannot lead to a stranger.
    """
    def send(number):
        try:
            if ours:
                signal.pidfd_send_signal(fd, number)
            return ours
        except ProcessLookupError:
            return False

    try:
        fd = os.pidfd_open(pid)
    except OSError:
        fd = None
    ours = fd is not None and descends(pid, root)
    try:
        yield send
    finally:
        if fd is not None:
            os.close(fd)


def open_files(pid):
    targets = []
    for fd in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(f"/proc/{pid}/fd/{fd}"))
    return targets


def footprint(pid, project):
    """KiB of private memory, and open descriptors; None once it has ended.

    A server may keep one descriptor for each file that the project has, so those do not count. A
    second one does, and so does one for a file that was deleted or replaced. Its two other caches
    count as far as they exceed their sizes.
    """
    try:
        with open(f"/proc/{pid}/status") as file:
            status = dict(line.split(":", 1) for line in file)
        memory = sum(int(status[key].split()[0]) for key in ("RssAnon", "VmSwap"))
        targets = open_files(pid)
    except (OSError, KeyError):
        return None
    cached = {path for path in targets if path.startswith(f"{project}/") and os.path.exists(path)}
    slots = sum(min(size, sum(bool(re.search(pattern, path)) for path in targets))
                for pattern, size in CACHES.items())
    return memory, len(targets) - len(cached) - slots


def lock_holder(path):
    inode = f":{os.stat(path).st_ino}"
    with open("/proc/locks") as file:
        for fields in map(str.split, file):
            with contextlib.suppress(OSError):
                if fields[1] == "FLOCK" and fields[5].endswith(inode) and \
                        str(path) in open_files(fields[4]):
                    return int(fields[4])
    return None


def adopt_daemons(job, patience):
    """Runs job in a child, as the reaper of every daemon that it starts, and leaves none behind.

    Returns the child's exit status, and complaints about daemons that crashed or stayed.
    """
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = os.fork()
    if child == 0:
        result = 1
        try:
            result = job()
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(result)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: deadline or os.kill(child, signal.SIGTERM))
    result, deadline, complaints = 1, None, []
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG if deadline else 0)
        except ChildProcessError:
            return result, complaints
        if pid == child:
            result, deadline = os.waitstatus_to_exitcode(status), time.monotonic() + patience
        elif pid and -os.waitstatus_to_exitcode(status) in CRASHES:
            complaints.append(f"daemon {pid} died of signal {os.WTERMSIG(status)}")
        elif not pid:
            if time.monotonic() > deadline:
                for stray in family(os.getpid())[1:]:
                    complaints.append(f"{stray.name} {stray.pid} outlived its sandbox")
                    with signaller(stray.pid, os.getpid()) as send:
                        send(signal.SIGKILL)
            time.sleep(0.05)
