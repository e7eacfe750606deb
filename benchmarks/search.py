"""How near lteam's search comes to known optima, and in how many model calls.

    python benchmarks/search.py jobs suite --seeds 5 --jobs 2
    python benchmarks/search.py frame truss10.csv --to-target

Groups:
  jobs        engineering jobs, from jobs/
  held-out    more of them, from held_out/
  suite       trusses, Hanoi, a knapsack and Cat-Suite, with sizes as choices and as catalogues
  cec         CEC 2006
  published   the teams in teams/
  catalogues  the jobs that have catalogues, and the suite's .csv forms
  nine        the published teams that have a reference figure

Each run starts from cold, with default settings. Its figures are appended to the results file, and
a run that is already there with the same settings is not made again. Some problems need
`pip install ".[bench]"`, and the filter needs ngspice.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from search_problems import HERE, select
from search_report import summary


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="+", metavar="NAME", help="groups or problems")
    add("--seeds", type=int, default=5, metavar="N", help="run seeds 0 to N-1 (default: 5)")
    add("--effort", help="passed on to lteam")
    add("--max-calls", type=int, metavar="N", help="passed on to lteam")
    add("--max-time", type=float, metavar="SECONDS", help="passed on to lteam")
    add("--to-target", action="store_true", help="stop each run once it is within 1%%")
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time (default: 1)")
    results = HERE.parent / "build" / "search.jsonl"
    add("--results", type=Path, default=results, metavar="FILE", help="default: build/search.jsonl")
    add("--again", action="store_true", help="repeat the runs that the file already has")
    add("--report", action="store_true", help="run nothing, and print the tables")
    arguments = parser.parse_args()
    try:
        arguments.problems = select(arguments.names)
    except LookupError as error:
        parser.error(str(error))
    return arguments


def read_runs(path, settings):
    """The latest run of each problem and seed with these settings."""
    runs = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return {(run["name"], run["seed"]): run for run in runs if run["settings"] == settings}


def measure(wanted, settings, path, jobs):
    from search_run import run

    path.parent.mkdir(parents=True, exist_ok=True)
    # A process for each run, so that its CPU time is its own.
    pool = ProcessPoolExecutor(jobs, max_tasks_per_child=1)
    futures = {pool.submit(run, one, seed, settings): (one.name, seed) for one, seed in wanted}
    try:
        for future in as_completed(futures):
            name, seed = futures[future]
            error = future.exception()
            figures = {"status": "error", "reason": repr(error)} if error else future.result()
            line = {"name": name, "seed": seed, "settings": settings} | figures
            with path.open("a") as file:
                file.write(json.dumps(line) + "\n")
            shown = (
                f"{k}={v}" for k, v in figures.items() if k != "design" and v not in (None, "")
            )
            print(name, f"seed={seed}", *shown, file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)


def main():
    arguments = parse_arguments()
    names = ("effort", "max_calls", "max_time", "to_target")
    settings = {name: value for name in names if (value := getattr(arguments, name))}
    seeds, path = range(arguments.seeds), arguments.results
    if not arguments.report:
        earlier = {} if arguments.again else read_runs(path, settings)
        done = {key for key, run in earlier.items() if run["status"] != "error"}
        every = [(one, seed) for seed in seeds for one in arguments.problems]
        wanted = [(one, seed) for one, seed in every if (one.name, seed) not in done]
        print(f"{len(wanted)} runs to make, {len(every) - len(wanted)} in {path}.", file=sys.stderr)
        measure(wanted, settings, path, arguments.jobs)
    runs = [run for run in read_runs(path, settings).values() if run["seed"] in seeds]
    print(summary(arguments.problems, runs))


if __name__ == "__main__":
    main()
