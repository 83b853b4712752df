"""The manual's commands run, its options exist, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import PROGRAM, ROOT, ProgramTest

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Docs(ProgramTest):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        broken = []
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
                name, _, anchor = link.partition("#")
                target = page.parent / name if name else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_every_command_line_names_options_that_its_command_has(self):
        checked = 0
        for page in PAGES:
            text = "".join(blocks(page, "sh")).replace("\\\n", " ")
            for line in re.findall(r"(?:^|&& |-- )ridgeline ((?:(?! && | -- | \| ).)*)", text, re.MULTILINE):
                command, *words = shlex.split(line, comments=True)
                known = re.findall(r"--[a-z-]+", self.ridgeline(command, "--help")[0])
                for option in re.findall(r"(?<!\S)--[a-z-]+", " ".join(words)):
                    self.assertIn(option, known, f"{page.name}: {line}")
                    checked += 1
        self.assertGreater(checked, 50)

    def test_every_operator_and_its_keys_are_documented(self):
        text = (ROOT / "docs/tasks.md").read_text() + (ROOT / "docs/types.md").read_text()
        words = {word for code in re.findall(r"`([^`\n]+)`", text) for word in re.findall(r"\w+", code)}
        for operator in self.json("ops"):
            names = {operator["name"], *(key["name"] for key in operator["keys"])}
            self.assertEqual(names - words, set())

    def test_the_tutorial_runs_in_an_awkward_folder_with_decimal_commas(self):
        folder = self.folder / 'it\'s "here" é'
        folder.mkdir()
        self.environment |= {"RIDGELINE_DB": str(folder / "library.db"), "TMPDIR": str(folder)}
        self.environment["PATH"] = os.path.dirname(PROGRAM) + os.pathsep + os.environ["PATH"]
        if shutil.which("localedef") and Path("/usr/share/i18n/locales/de_DE").exists():
            subprocess.run(
                ["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8"], check=True
            )
            self.environment |= {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        page = ROOT / "docs/tutorial.md"
        (folder / "main.c").write_text(blocks(page, "c")[0])
        script = re.sub(r"--time \d+", "--trials 3", "".join(blocks(page, "sh")))
        script = re.sub(
            r"ridgeline gui.*", lambda line: line[0].split("#")[0] + " --screenshot shot.png", script
        )
        if not Path(PROGRAM).with_name("ridgeline-gui").exists():
            script = re.sub(r"ridgeline gui.*", "", script)
        self.environment["QT_QPA_PLATFORM"] = "offscreen"
        ran = subprocess.run(
            ["bash", "-ec", script], cwd=folder, env=self.environment, capture_output=True, text=True
        )
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertIn("C[0] is 512\n", ran.stdout)
        self.assertEqual([study["ok"] for study in self.json("studies")][0], 6)


if __name__ == "__main__":
    unittest.main()
