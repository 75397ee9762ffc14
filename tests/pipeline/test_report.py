"""The report, as headless Chromium shows it."""

import json
import os
import re
import shutil
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests import tiny

HOSTILE = '<img src=x onerror="document.title=1"></script>'
PROBE = """<script>
const select = document.getElementById("type"), slider = document.getElementById("score");
const marks = () => [...document.querySelectorAll("#sentences li:not([hidden]) mark:not(.off)")]
  .map((mark) => mark.textContent).sort();
const seen = {all: marks(), requests: performance.getEntriesByType("resource").length};
select.value = "city"; select.dispatchEvent(new Event("input")); seen.cities = marks();
slider.value = 1; slider.dispatchEvent(new Event("input")); seen.certain = marks();
document.body.dataset.seen = JSON.stringify(seen);
</script>"""


def in_browser(page, profile):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, "--dump-dom", page.as_uri()]
    return LexborHTMLParser(
        subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    )


def test_highlights_filters_and_escaping_work_in_a_browser(run, fewtag, out, tmp_path):
    records = [{"id": HOSTILE, "text": "😀👩‍🚀 we met Clara in Oslo."}, {HOSTILE: 1}]
    records.append({"text": f"Dmitri left , the rain fell in the {HOSTILE}"})
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    run(source=tmp_path / "a.jsonl", status=3)
    page = tmp_path / "report.html"
    fewtag("report", out, "--output", page)
    html = page.read_text()
    assert not re.search(r"https?://|url\(", html)
    page.write_text(html + PROBE)

    shown = in_browser(page, tmp_path / "profile")
    seen = json.loads(shown.body.attributes["data-seen"])
    assert {"Clara", "Dmitri", "Oslo"} <= set(seen["all"])
    assert "Oslo" in seen["cities"]
    assert "Clara" not in seen["cities"]
    assert (seen["certain"], seen["requests"]) == ([], 0)
    assert shown.css_first("img") is None
    assert shown.css_first("title").text() == "fewtag: out"
    assert "😀👩‍🚀 we met Clara in Oslo." in shown.css_first("#sentences").text()
    assert HOSTILE in shown.css_first("#sentences").text()
    assert "missing_text_field" in shown.css_first("#errors").text()
    assert "too many errors" in shown.css_first("#runs").text()


def test_the_page_does_not_grow_with_the_corpus_and_may_be_empty(run, fewtag, out, tmp_path):
    sizes = []
    for sentences in (0, 2000, 8000):
        (tmp_path / "a.txt").write_text(tiny.prose(0, sentences))
        run(source=tmp_path / "a.txt")
        fewtag("report", out, "--output", tmp_path / "report.html")
        sizes.append((tmp_path / "report.html").stat().st_size)
    assert sizes[0] < sizes[1]
    assert sizes[2] < 1.2 * sizes[1] < 1_000_000
