"""Runs clang-tidy on all that a build folder compiles: tidy.py BUILD

A batch includes its sources, and some checks look only at the main file. So each batch is checked as one file
with the sources' text, and the findings are given their places in the sources.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(sys.argv[1]).resolve()
FOLDER = BUILD / "tidy"

Places = list[str]  # For each line of a joined file, where it came from.


def join(batch: Path, joined: Path) -> Places:
    lines: list[str] = []
    places: Places = []
    for source in re.findall(r'#include "(.*)"', batch.read_text()):
        # The directive makes readability-duplicate-include start afresh.
        for number, line in enumerate(["#undef MIFE_NEXT_SOURCE", *Path(source).read_text().splitlines()]):
            lines.append(line)
            places.append(f"{source}:{number}")
    joined.write_text("\n".join(lines) + "\n")
    return places


def check(file: Path, places: Places) -> bool:
    done = subprocess.run(["clang-tidy-19", "-p", FOLDER, "--quiet", f"--config-file={ROOT}/.clang-tidy",
                           "--extra-arg=-fno-caret-diagnostics", file], stdout=subprocess.PIPE, text=True)
    own_line = rf"{re.escape(str(file))}:(\d+)"
    print(re.sub(own_line, lambda at: places[int(at[1]) - 1] if places else at[0], done.stdout), end="", flush=True)
    return done.returncode == 0


def main() -> int:
    FOLDER.mkdir(exist_ok=True)
    commands, jobs = json.loads((BUILD / "compile_commands.json").read_text()), dict[Path, Places]()
    for number, command in enumerate(commands):
        file = Path(command["file"])
        if file.suffix == ".cxx":
            joined = FOLDER / f"{number}_{file.stem}.cpp"
            jobs[joined] = join(file, joined)
            command.update(file=str(joined), command=command["command"].replace(f"-c {file}", f"-c {joined}"))
        elif file.suffix == ".cpp":
            jobs[file] = []
    (FOLDER / "compile_commands.json").write_text(json.dumps(commands))
    largest_first = sorted(jobs, key=lambda file: -file.stat().st_size)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(not all(list(pool.map(lambda file: check(file, jobs[file]), largest_first))))


if __name__ == "__main__":
    sys.exit(main())
