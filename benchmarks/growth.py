"""How a rebuild's time and memory grow with the store.

    python -m benchmarks.growth part-*.jsonl.xz

It rebuilds after the first file, and after the last.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.cost import Cost, sensestream
from sensestream.core.store.store import Store


def rebuild(dir: Path) -> Cost:
    """A first model of the store in `dir`, which is not kept."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "store").symlink_to((dir / "store").resolve())
        cost = sensestream("rebuild", "--dir", scratch)
        size = sum(file.stat().st_size for file in Path(scratch).glob("models/*/*"))
    store = Store.open(dir)
    print(
        f"{store.totals().tokens:,} tokens in {store.size() / 1e9:.2f} GB: rebuilt in "
        f"{cost.wall:.0f} s, {cost.cpu:.0f} CPU-s and {cost.own_megabytes:,.0f} MB "
        f"({cost.megabytes:,.0f} with the mapped store); the model has {size / 1e6:.0f} MB",
        flush=True,
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="+")
    corpus, costs = parser.parse_args().corpus, []
    with tempfile.TemporaryDirectory() as scratch:
        for files in corpus[:1], corpus[1:]:
            learnt = sensestream("learn", *files, "--no-rebuild", "--dir", scratch)
            print(f"Learnt {len(files)} files in {learnt.cpu:.0f} CPU-s and {learnt.wall:.0f} s")
            costs.append(rebuild(Path(scratch)))
    print(f"The second rebuild took {costs[1].cpu / costs[0].cpu:.1f} times the first.")


if __name__ == "__main__":
    main()
