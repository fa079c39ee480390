import errno
import io
import json
import sys

from quality_studio.server import history_process


def test_a_failure_of_the_system_is_sent_with_its_cause(tmp_path, monkeypatch, capsys):
    def on_a_full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device", "trend.db")

    request = json.dumps({"root": str(tmp_path), "last": 1})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(request.encode())))
    monkeypatch.setattr(history_process, "recent_changes", on_a_full_disk)
    history_process.main()
    error = json.loads(capsys.readouterr().out)["error"]
    assert (error["code"], error["cause"]) == ("system", "trend.db: No space left on device.")
