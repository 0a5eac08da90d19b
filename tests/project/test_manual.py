"""The manual's examples print what it shows, and its links lead somewhere."""
import doctest
import os
import re
import shutil

from harness import BIN, SOURCE, Case

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def examples(page):
    """Each command of the page's `console` blocks, with the output that is shown for it."""
    for language, block in FENCED.findall(page.read_text()):
        if language == "console":
            yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"]+)', re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


class Examples(Case):
    def follow(self, page):
        """Types the page's commands in a copy of the checkout. In their output, `...` stands for anything."""
        folder = self.folder / page.stem
        for part in ("examples", "sim/platforms"):
            shutil.copytree(SOURCE / part, folder / part)
        environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
        status = 0
        for command, shown in examples(page):
            done = self.call("sh", "-c", f"(exit {status}); {{ {command}; }} 2>&1", status=None, cwd=folder,
                             env=environment)
            status = done.returncode
            if not doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS):
                self.assertEqual(shown, done.stdout, f"{page.name}: {command}")
        return folder

    def test_the_tutorial_and_its_plot(self):
        folder = self.follow(SOURCE / "docs/tutorial.md")
        self.assertEqual((folder / "allreduce.svg").read_text(), (SOURCE / "docs/allreduce.svg").read_text())

    def test_the_other_pages(self):
        pages = [page for page in PAGES if page.stem != "tutorial" and any(examples(page))]
        self.assertIn(SOURCE / "README.md", pages)
        for page in pages:
            with self.subTest(page.name):
                self.follow(page)


class Links(Case):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        listed = {SOURCE / link for link in links(SOURCE / "README.md")}
        self.assertEqual(set(SOURCE.glob("docs/*.md")) - listed, set())
