import errno
import io
import json
import sys

from quality_studio.server import run_process


def test_a_failure_of_the_system_is_sent_with_its_cause(tmp_path, monkeypatch, capsys):
    def on_a_full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device", "journal.db")

    order = json.dumps({"root": str(tmp_path), "start": True, "flags": {}, "request": {}})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(order.encode())))
    monkeypatch.setattr(run_process, "end_like_ctrl_c", lambda: None)  # the signal handlers are pytest's
    monkeypatch.setattr(run_process, "read_run_options", on_a_full_disk)
    run_process.main()
    error = json.loads(capsys.readouterr().out)["error"]
    assert (error["code"], error["cause"]) == ("system", "journal.db: No space left on device.")
