"""`avworkbench listen`: take a listening test, or merge its answers without a display."""

from argparse import Namespace
from pathlib import Path

from avworkbench.cli.parsing import Commands, RunsInstead


def add_commands(commands: Commands) -> None:
    listen = commands.add_parser(
        "listen",
        help="take a listening test, or write its results",
        description="Build a test from the window's Lab menu.",
    )
    listen.set_defaults(window="listen")
    listen.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FOLDER",
        help="the test; with --results, any number of its copies and .avanswers files",
    )
    listen.add_argument(
        "--results",
        type=Path,
        action=RunsInstead,
        const="listening:results",
        metavar="DIR",
        help="merge the answers, and write CSV files and a plot into DIR",
    )


def results(arguments: Namespace) -> int:
    from avworkbench.lab.listening.findings import analyse
    from avworkbench.lab.listening.merging import merge
    from avworkbench.lab.listening.report import remarks, summary_tables, write_results
    from avworkbench.lab.tables import text_table

    findings = analyse(merge(arguments.files))
    written = write_results(findings, arguments.results)
    for table in summary_tables(findings):
        print(text_table(table.header, table.as_text()), end="\n\n")
    print(*remarks(findings), *written, sep="\n")
    return 0
