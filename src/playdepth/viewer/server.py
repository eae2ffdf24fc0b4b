"""viser, kept to this machine.

Out of the box it listens on every interface, opens a public tunnel when a page asks, talks to any
web site that the user has open, and takes uploads of any size. It has no settings for most of
that, so this module uses its internals; pyproject.toml pins the releases that they were read in.
"""

from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from typing import Any
from urllib.parse import urlsplit

import viser
from viser import _messages

from playdepth.viewer import uploads

HOST = "127.0.0.1"

_LOCAL_NAMES = (HOST, "localhost")


class LocalServer(viser.ViserServer):
    def __init__(self, port: int, on_oversized: Callable[[str], None]) -> None:
        self._on_oversized = on_oversized
        with redirect_stdout(StringIO()):  # its banner
            super().__init__(HOST, port, label="playdepth", verbose=False)
        sockets = self._websock_server
        sockets.on_client_connect(self._drop_foreign_page)
        sockets.unregister_handler(_messages.ShareUrlRequest)
        sockets.unregister_handler(_messages.FileTransferStartUpload)
        sockets.register_handler(_messages.FileTransferStartUpload, self._start_upload)

    def request_share_url(self, verbose: bool = True) -> None:
        """Nothing is ever shared."""

    def _drop_foreign_page(self, client: Any) -> None:
        """Browsers let any site open a WebSocket to this machine, but they name the site."""
        connection = self._websock_server._live_connections[client.client_id]
        headers = connection.request.headers  # type: ignore[union-attr]
        host = headers.get("Host", "")
        ours = urlsplit(f"//{host}").hostname in _LOCAL_NAMES
        if not ours or headers.get("Origin", f"http://{host}") != f"http://{host}":
            connection.transport.abort()

    def _start_upload(self, client_id: Any, message: _messages.FileTransferStartUpload) -> None:
        if message.size_bytes <= uploads.MAX_UPLOAD_BYTES:
            self.gui._handle_file_transfer_start(client_id, message)
            return
        # viser ignores the parts of a transfer that never started. The page waits for this reply.
        size = message.size_bytes
        self._websock_server.queue_message(
            _messages.FileTransferPartAck(
                message.source_component_uuid, message.transfer_uuid, size, size
            )
        )
        self._on_oversized(message.filename)
