#!/usr/bin/env bats
#
# A sandbox's home, when the same program is used inside and outside by turns.
# shellcheck disable=SC2016 # scripts are expanded by the shell that runs them

load helpers

inside() {
    sentvibe run --no-gate -- "$@"
}

@test "a name that is removed or moved away stays gone, whatever the real home has gained" {
    inside sh -c 'echo inside | tee ~/lock >~/pid'
    echo outside | tee "$HOME/lock" >"$HOME/pid"
    inside sh -ec 'cd; rm lock; mv pid old; test ! -e pid; ln -s target lock'
    assert_equal "$(inside sh -c 'cd; ls; cat old')" $'lock\nold\ninside'
    assert_equal "$(cat "$HOME/lock" "$HOME/pid")" $'outside\noutside'
}

@test "a database takes the real log with its first copy, and never a later one" {
    cat >"$HOME/use.py" <<'END'
import os, sqlite3, sys

db = sqlite3.connect(os.path.expanduser("~/state.db"), isolation_level=None)
db.execute("pragma journal_mode=wal")
db.execute("create table if not exists uses (who)")
db.execute("insert into uses values (?)", sys.argv[1:2])
print(*(row[0] for row in db.execute("select who from uses")), flush=True)
if sys.argv[2] == "leave-log":
    os._exit(0)
db.close()
END
    python3 "$HOME/use.py" first leave-log
    assert_equal "$(inside python3 "$HOME/use.py" in close)" "first in"
    python3 "$HOME/use.py" out close
    python3 "$HOME/use.py" out leave-log
    assert_equal "$(inside python3 "$HOME/use.py" again close)" "first in again"

    sentvibe remove --yes default
    python3 "$HOME/use.py" out close
    inside python3 "$HOME/use.py" in close
    python3 "$HOME/use.py" later leave-log
    assert_equal "$(inside python3 "$HOME/use.py" again close)" "first out out out in again"
}

@test "as an ordinary user" {
    rerun_file_as_user 'a name|a database'
}
