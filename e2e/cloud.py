"""moto on loopback, as a stand-in for AWS that also remembers what it was asked."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import boto3
from moto.cloudfront import models as cloudfront
from moto.core.base_backend import BackendDict
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request

PROVIDER = """
provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  s3_use_path_style           = true
  max_retries                 = 5
}
"""


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    # The operation, for the services that name it in a header.
    target: str
    body: str


class WholeAnswers(WSGIRequestHandler):  # type: ignore[misc, unused-ignore]
    """Sends an answer's head and body together. On a busy machine, the AWS SDK can hang up between the two."""

    wbufsize = 1 << 20


class Cloud:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._one_at_a_time = threading.Lock()
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True, request_handler=WholeAnswers)
        self.endpoint = f"http://127.0.0.1:{self.server.server_port}"

    def client(self, service: Any, region: str = "us-east-1") -> Any:
        session = boto3.Session("dummy", "dummy", region_name=region)
        return session.client(service, endpoint_url=self.endpoint)

    def _answer(self, environ: Any, start_response: Any) -> Iterable[bytes]:
        request = Request(environ)
        body = request.get_data()
        environ["wsgi.input"] = BytesIO(body)
        target = request.headers.get("X-Amz-Target", "")
        # moto's backends are not safe for threads.
        with self._one_at_a_time:
            self.calls.append(Call(request.method, request.full_path, target, body.decode(errors="replace")))
            return list(self._moto(environ, start_response))


@contextmanager
def running_cloud() -> Iterator[Cloud]:
    """An empty cloud. moto keeps its state in the process, so only one can run at a time."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    BackendDict.reset()
    cloud = Cloud()
    threading.Thread(target=cloud.server.serve_forever, daemon=True).start()
    try:
        yield cloud
    finally:
        cloud.server.shutdown()


def _stop_inventing(model: Any, attribute: str, element: str) -> None:
    """Makes moto answer with nothing for an element that it was not sent. Its default would show as drift."""
    original = model.__init__

    def init(self: Any, config: dict[str, Any]) -> None:
        original(self, config)
        if not config.get(element):
            setattr(self, attribute, None)

    model.__init__ = init


_stop_inventing(cloudfront.DefaultCacheBehaviour, "forwarded_values", "ForwardedValues")
_stop_inventing(cloudfront.ViewerCertificate, "ssl_support_method", "SSLSupportMethod")
