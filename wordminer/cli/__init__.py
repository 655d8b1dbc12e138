"""The `wordminer` command. No module here imports numpy or numba until a command runs."""

import click

from wordminer import __version__
from wordminer.cli.add import add
from wordminer.cli.compare import compare
from wordminer.cli.explain import explain
from wordminer.cli.extract import extract
from wordminer.cli.learn import learn
from wordminer.cli.process import run_process
from wordminer.cli.report import report
from wordminer.cli.segment import segment
from wordminer.cli.stats import stats
from wordminer.cli.trends import trends


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="Example: wordminer extract corpus.txt --top 20",
)
@click.version_option(__version__, prog_name="wordminer", message="%(prog)s %(version)s")
def wordminer() -> None:
    """Find the words in Chinese text, and segment it, without a dictionary."""


for command in (extract, explain, learn, segment, add, trends, compare, stats, report):
    wordminer.add_command(command)


def main() -> None:
    run_process(wordminer)
