"""`striver serve` and `striver demo`."""

import gc
import os
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import click

from striver.cli.output import progress
from striver.cli.sites import SEARCH_PATIENCE
from striver.core.errors import StoreUnavailable

_host_option = click.option("--host", default="127.0.0.1", show_default=True)
_port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True
)


@click.command()
@_host_option
@_port_option
@click.option(
    "--workers", type=click.IntRange(1, 256), help="Processes. Default: one a core, to 8."
)
@click.option("--access-log", is_flag=True, help="Log each request's route, status and time.")
@click.option("--log-queries", is_flag=True, help="The same, with visitors' queries.")
@click.pass_obj
def serve(
    folder: Path, host: str, port: int, workers: int | None, access_log: bool, log_queries: bool
) -> None:
    """Serve the search page, the API and the operator's pages."""
    _serve(folder, _listen(host, port), workers, access_log, log_queries)


@click.command()
@_host_option
@_port_option
@click.pass_obj
def demo(folder: Path, host: str, port: int) -> None:
    """Build the demo site, with simulated clicks on SciFact, and serve it.

    It is kept in the site's folder if that is new, else in `striver-demo` inside it.
    """
    listener = _listen(host, port)
    from striver.admin.demo import build_demo, demo_folder

    folder = demo_folder(folder)
    build_demo(folder, progress)
    click.echo(f"The demo site is in {folder}. Its clicks and its model are simulated.")
    _serve(folder, listener)


def _listen(host: str, port: int) -> socket.socket:
    # Workers are the parallelism; threads within NumPy would only fight them for the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from striver.web.server import listen

    return listen(host, port)


def _serve(
    folder: Path,
    listener: socket.socket,
    workers: int | None = None,
    access_log: bool = False,
    log_queries: bool = False,
) -> None:
    from striver.core.signing import FILE_NAME
    from striver.site import Site
    from striver.web.metric_files import MetricFiles
    from striver.web.server import Server
    from striver.web.signin import ticket

    site = Site.open(folder, patience=SEARCH_PATIENCE)
    host, port, *_ = listener.getsockname()
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    report = f"{address}/operator (the secret is in {site.folder / FILE_NAME})"
    if site.settings.demo:
        report = f"{address}/operator/sign-in?{urlencode(ticket(site.secrets))}"

    def make_app(metric_files: MetricFiles) -> object:
        from striver.serving.request import SearchRequest
        from striver.web.app import create_app

        app = create_app(site, log_queries=log_queries, metric_files=metric_files)
        with suppress(StoreUnavailable):  # Searches are refused until the database answers.
            site.searcher.mask(site.searcher.parse(SearchRequest("", predicted=True)))
        site.store.database.close()  # Connections must not cross the fork.
        gc.freeze()  # Else collections would touch, and so copy, what the workers share.
        gc.set_threshold(10_000)  # A search makes more than the usual 700, and frees them itself.
        return app

    workers = workers or min(os.cpu_count() or 1, 8)
    server = Server(make_app, listener, workers, access_log or log_queries, site.settings.proxies)
    click.echo(f"Search: {address}/\nReport: {report}")
    server.run()
