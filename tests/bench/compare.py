"""Times mife beside its peers in one run, and prints a Markdown table."""

import tempfile
from pathlib import Path

import peers
import workloads


def report(work: str, ours: float, others: dict[str, float | None]) -> None:
    cells = [f"{name} {1000 * seconds:.3g} ms ({seconds / ours:.1f}×)" if seconds else f"{name} absent"
             for name, seconds in others.items()]
    print(f"| {work} | {1000 * ours:.3g} ms | {'; '.join(cells)} |", flush=True)


def main() -> None:
    peers.install()
    print("| Work (500 rows, 16 components, one core) | mife | Peers |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows"
        for tags, windows in ((52, 200), (304, 100), (2000, 20)):
            workloads.steady(500 * windows, tags).tofile(path)
            report(f"Learn and project a window, {tags} tags", peers.mife("window", path, tags, components=16),
                   {peer: peers.incremental_pca(peer, path, tags) for peer in ("scikit-learn", "oneDAL")})
            report(f"All-pairs MI, {tags} tags", peers.mife("mi", path, tags),
                   {"praznik": peers.praznik_mi(path, tags, windows // 5)})


if __name__ == "__main__":
    main()
