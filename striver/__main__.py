"""Runs the command line as `python -m striver`."""

from striver.cli import run

if __name__ == "__main__":
    run()
