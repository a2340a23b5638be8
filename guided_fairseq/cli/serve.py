"""`gsum serve`"""

import argparse
import ipaddress
import logging
import os
import re
import secrets
import signal
import socket

from guided_fairseq.cli.arguments import add_model_arguments, open_model
from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)

EXAMPLE = "gsum serve --port 8000"
TOKEN_VARIABLE = "GSUM_TOKEN"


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
    parser.add_argument(
        "--no-token", action="store_true", help="let in anyone who can reach --host"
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


def _token(is_shared: bool) -> str | None:
    if not (own := os.environ.get(TOKEN_VARIABLE)):
        return secrets.token_urlsafe() if is_shared else None
    if not re.fullmatch(r"[\w.~-]{16,}", own, re.ASCII):
        raise InputError(f"{TOKEN_VARIABLE} must be 16 or more letters, digits, '-' or '_'.")
    return own


def _invitation(host: str, port: int, token: str | None) -> str:
    # An address that means all of this computer's is not one to open.
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/"
    url += f"?token={token}" if token else ""
    others = " On another device, put this computer's address in it." * (shown != host)
    return f"Open {url} in a browser.{others} Ctrl-C stops the server."


def run(args: argparse.Namespace) -> None:
    # The port is taken first, so that a busy one does not wait for the model.
    with _listen(args.host, args.port) as listener:
        from guided_fairseq.summarizer import Summarizer
        from guided_fairseq.web.app import create_app
        from guided_fairseq.web.served_model import ServedModel
        from guided_fairseq.web.server import serving

        address, port = listener.getsockname()[:2]
        is_shared = not ipaddress.ip_address(address).is_loopback
        token = None if args.no_token else _token(is_shared)
        if is_shared and not token:
            logger.warning("There is no token: whoever can reach %s can use the model.", address)
        # A script's `gsum serve &` starts with this signal ignored, and may yet stop it so.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        model = ServedModel(args.model)
        # The page is served while the model loads, and shows how far that has come.
        with serving(create_app(model, args.host, token), listener):
            print(_invitation(args.host, port, token), flush=True)
            logger.info("Loading %s.", args.model)
            model.run(lambda: Summarizer(open_model(args)))
