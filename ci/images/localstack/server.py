"""Serve moto with LocalStack's port, health endpoint, ready line and licence failures.

LOCALSTACK_AUTH_TOKEN picks the outcome and is never printed:

    unset or blank   activation fails, exit status 55
    hobby            starts without Auto Scaling, like the plan of that name
    anything else    starts with every service
"""

import json
import os
import re
import signal
import sys
from collections.abc import Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

PORT = 4566
ACTIVATION_FAILED = 55
SERVICES = ("autoscaling", "ec2", "iam", "sts")
# A SigV4 credential scope is <key id>/<date>/<region>/<service>/aws4_request.
SCOPE = re.compile(r"Credential=(?P<key>[^/]*)/.*/(?P<service>[a-z0-9-]+)/aws4_request")


def service_states(token: str, selection: str) -> dict[str, str]:
    """Leave out what the plan lacks, and disable what a non-empty SERVICES omits."""
    selected = {name.strip() for name in selection.split(",")} - {""}
    return {
        name: "available" if not selected or name in selected else "disabled"
        for name in SERVICES
        if (token, name) != ("hobby", "autoscaling")
    }


def reply(
    start: StartResponse, status: HTTPStatus, kind: str, body: str
) -> list[bytes]:
    data = body.encode()
    headers = [("Content-Type", kind), ("Content-Length", str(len(data)))]
    start(f"{status.value} {status.phrase}", headers)
    return [data]


def gateway(moto: WSGIApplication, states: dict[str, str]) -> WSGIApplication:
    """Answer health checks, refuse services that are off, and pass the rest to moto."""

    def app(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/_localstack/health":
            health = {"services": states, "edition": "pro", "version": "0.0.0-standin"}
            return reply(start, HTTPStatus.OK, "application/json", json.dumps(health))
        if signed := SCOPE.search(environ.get("HTTP_AUTHORIZATION", "")):
            service = signed["service"]
            # LocalStack takes a key id of twelve digits for the account, and has no such header.
            is_account = re.fullmatch(r"\d{12}", signed["key"])
            environ["HTTP_X_MOTO_ACCOUNT_ID"] = signed["key"] if is_account else "0" * 12
            if states.get(service, "disabled") == "disabled":
                error = (
                    "<ErrorResponse><Error><Code>InternalFailure</Code>"
                    f"<Message>Service '{service}' is not enabled or not in your license plan."
                    "</Message></Error></ErrorResponse>"
                )
                return reply(start, HTTPStatus.NOT_IMPLEMENTED, "text/xml", error)
            # LocalStack starts a service on first use, and health then says so.
            states[service] = "running"
        return moto(environ, start)

    return app


def main() -> int:
    token = os.environ.get("LOCALSTACK_AUTH_TOKEN", "").strip()
    if not token:
        print("License activation failed! Reason: LOCALSTACK_AUTH_TOKEN is not set.")
        return ACTIVATION_FAILED

    # Process 1 gets no default action for SIGTERM, so `docker stop` would wait and then kill.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    # These exist in the image, but need not where the file is type-checked.
    from moto import server  # type: ignore[import-not-found, unused-ignore]
    from werkzeug import serving  # type: ignore[import-not-found, unused-ignore]

    moto = server.DomainDispatcherApplication(server.create_backend_app)  # type: ignore[attr-defined, unused-ignore]
    app = gateway(moto, service_states(token, os.environ.get("SERVICES", "")))
    listener = serving.make_server("0.0.0.0", PORT, app, threaded=True)
    print("Ready.")
    listener.serve_forever()
    return 0


if __name__ == "__main__":
    sys.exit(main())
