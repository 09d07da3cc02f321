"""`--save` on Windows, whose paths are imitated."""

import ntpath
from pathlib import PureWindowsPath
from types import SimpleNamespace

from clcompat._language import options
from clcompat._tools.compare.recording.archive import Build, Source
from clcompat._tools.compare.replay import building


def test_headers_on_other_drives_are_saved_and_found(monkeypatch):
    monkeypatch.setattr(building, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(building, "Path", PureWindowsPath)
    paths = [r"c:\project\a.h", r"D:\lib\a.h", r"D:\other\b.h", r"\\server\share\a.h"]
    folders = [r"D:\lib", r"\\server\share", r"E:\unused"]
    words = options.items([options.Option("-I", folder) for folder in folders])
    source = Source('#include "D:/other/b.h"', words)
    files = {path: path.encode() for path in paths}
    build = Build("", [source], None, r"C:\project", files, None, [], [], False, 0)

    (copy,), saved = building.copied_to(build, "headers")
    assert not any(ntpath.splitdrive(name)[0] or ".." in name for name in saved)
    *searched, unused = (option.value for option in options.parse(copy.options))
    assert [saved[f"{folder}/a.h"].decode() for folder in searched] == [*paths[:2], paths[3]]
    assert saved[copy.text.split('"')[1]].decode() == paths[2]
    assert unused == r"E:\unused"
