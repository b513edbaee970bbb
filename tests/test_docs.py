"""Every `sh` and `python` example runs, page by page. `console` ones need more than a test has."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import pytest
from builders import two_kinds

from wakeline import sample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=lambda p: p.name
)
def test_examples(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ais.csv").write_bytes(gzip.decompress(sample.hour.read_bytes()))
    shutil.copy(sample.week, "week.parquet")
    (labelled := two_kinds(0)).write_parquet("labelled.parquet")
    labelled.select("mmsi", label="ship_type").unique().write_csv("labels.csv")
    namespace = {}
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            exec(code, namespace)
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            result = run(*arguments)
            assert (program, result.exit_code) == ("wakeline", 0), result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
