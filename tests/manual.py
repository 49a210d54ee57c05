"""The pages of the manual."""

import re

from tests.conftest import ROOT

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / page], re.DOTALL)
    assert found
    return found
