# SPDX-License-Identifier: MIT
"""The manual's links lead somewhere, and the files that it names exist."""

import re

import pytest

from tests.vm.host import SOURCE

README = SOURCE / "README.md"
PAGES = sorted(SOURCE.glob("docs/*.md"))
each_page = pytest.mark.parametrize("page", [README, SOURCE / "CHANGELOG.md", *PAGES],
                                    ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def links(page):
    """The file and the anchor of each link within the repository."""
    for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    assert [(file, anchor) for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))] == []


@each_page
def test_the_paths_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:docs|examples|man|module|packaging|scripts|tests|tools|uapi|userlib)"
                       r"/[\w./-]*)`", prose(page))
    assert [path for path in paths if "NAME" not in path and not (SOURCE / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == set()


@pytest.mark.parametrize("tree", ["module", "tools", "userlib"])
def test_the_map_has_every_folder(tree):
    text = (SOURCE / "docs/internals.md").read_text()
    table = text.partition(f"| `{tree}/` | holds |")[2].partition("\n\n")[0]
    assert [folder.name for folder in SOURCE.glob(f"{tree}/*/")
            if folder.is_dir() and f"`{folder.name}/`" not in table] == []
