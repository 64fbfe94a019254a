import re

import pytest

from harness import ROOT, run

pytestmark = pytest.mark.optimised

EXAMPLE = ROOT / "config/mife.example.yaml"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_example_settings_have_every_key_and_no_other(tmp_path):
    def keys_of(*path):
        (tmp_path / "c.yaml").write_text("".join(f"{{{key}: " for key in path) + "{unknown: 1" + "}" * (len(path) + 1))
        refusal = run("serve", "--config", tmp_path / "c.yaml", "--check", status=1).stderr
        return set(refusal.strip().split("The keys here are: ")[1].split(", "))

    sections = {"listen": [()], "tls": [()], "tokens": [("a",)], "buffer": [()], "defaults": [(), ("alarms",)],
                "mqtt": [("a",), ("a", "fields"), ("a", "tls")], "outputs": [("a",)], "cluster": [()]}
    example = re.sub(r"^( *)# (?=\w+:| )|  +#.*|^#.*", r"\1", EXAMPLE.read_text(), flags=re.M)
    stated = dict(re.findall(r"^(\w+):(.*(?:\n .*)*)", example, re.M))
    assert set(stated) == keys_of()
    for section, paths in sections.items():
        keys = set(re.findall(r"(\w+):(?= |$)", re.sub(r"\{ca: .*\}", "", stated[section]), re.M)) - {"line1", "boiler"}
        assert keys == set().union(*(keys_of(section, *path) for path in paths)), section


def test_the_operators_guide_explains_every_finding():
    source, guide = (ROOT / "daemon/web/findings.cpp").read_text(), (ROOT / "docs/operations.md").read_text()
    codes = set(re.findall(r'\{(?:info|warning|error),\s+(?:is_known[^"]*)?"(\w+)"', source))
    codes |= set(re.findall(r'\{"(\w+)", "', source))
    first_cells = "".join(re.findall(r"^\| (.*?) \|", guide.split("## What the messages mean")[1], re.M))
    assert len(codes) > 20 and codes == set(re.findall(r"`(\w+)`", first_cells))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], path
