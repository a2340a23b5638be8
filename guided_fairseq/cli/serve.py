"""`gsum serve`"""

import argparse
import ipaddress
import logging
import signal
import socket

from guided_fairseq.cli.arguments import add_model_arguments, open_model
from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)

EXAMPLE = "gsum serve --port 8000"


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=_port, default=8000, help="0 takes a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (default: %(default)s, for this computer alone)",
    )
    add_model_arguments(parser)


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # which would mean every address
        raise InputError("--host is empty. Name an address, or leave the flag out.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --port or --host."
        ) from None


def run(args: argparse.Namespace) -> None:
    # The port is taken first, so that a busy one does not wait for the model.
    with _listen(args.host, args.port) as listener:
        from guided_fairseq.summarizer import Summarizer
        from guided_fairseq.web.app import create_app
        from guided_fairseq.web.served_model import ServedModel
        from guided_fairseq.web.server import serving

        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            logger.warning("There is no password: whoever can reach %s can use the model.", address)
        # A script's `gsum serve &` starts with this signal ignored, and may yet stop it so.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        model = ServedModel(args.model)
        # The page is served while the model loads, and shows how far that has come.
        with serving(create_app(model, args.host), listener):
            host = f"[{args.host}]" if ":" in args.host else args.host
            print(f"Open http://{host}:{port}/ in a browser. Ctrl-C stops the server.", flush=True)
            logger.info("Loading %s.", args.model)
            model.run(lambda: Summarizer(open_model(args)))
