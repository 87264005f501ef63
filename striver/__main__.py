"""Runs the command line as `python -m striver`."""

from striver.cli import main

if __name__ == "__main__":
    main(prog_name="striver")
