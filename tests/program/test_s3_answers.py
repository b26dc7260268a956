"""Answers of S3 that the real server of the tests never gives, from a stand-in."""

import http.server
import signal
import ssl
import threading

import pytest

from harness.program import PATIENCE_SECONDS
from harness.servers import HOST
from harness.serving import certificate

TEXT = b"v\nx\n"
ENTRY = f"<Contents><Key>t/a.csv</Key><Size>{len(TEXT)}</Size><ETag>e</ETag></Contents>"


def listing(inner):
    return 200, {}, f"<ListBucketResult><Name>b</Name>{inner}</ListBucketResult>".encode()


def refusal(status, code, **headers):
    return status, headers, f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode()


def usual(request):
    """It takes no notice of Range and If-Match."""
    return listing(ENTRY) if "list-type" in request.path else (200, {"ETag": '"e"'}, TEXT)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.answer(self) or usual(self)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(tarn):
    with http.server.ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.answer = usual
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        tarn.env |= {"AWS_ENDPOINT_URL": f"http://{HOST}:{server.server_port}"}
        tarn.env |= {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
        tarn.env |= {"AWS_REGION": "us-east-1", "AWS_DEFAULT_REGION": "us-west-2"}
        yield server
        server.shutdown()


def sync(tarn, code=0, **env):
    return tarn.sync("s3://b/t/*.csv", code=code, env=env).err


def test_passing_faults_are_waited_out(tarn, stand_in):
    faults = [
        refusal(409, "OperationAborted"),
        refusal(503, "SlowDown"),
        refusal(500, "InternalError"),
        (502, {}, b"<html>"),
    ]
    stand_in.answer = lambda _: faults and faults.pop()
    sync(tarn)
    assert (tarn.query("FROM t"), faults) == ([("x",)], [])


@pytest.mark.parametrize(
    ("status", "code"),
    [(301, "PermanentRedirect"), (307, "TemporaryRedirect"), (400, "AuthorizationHeaderMalformed")],
)
def test_a_bucket_in_another_region_is_followed(tarn, stand_in, status, code):
    regions = []

    def answer(request):
        regions.append(request.headers["Authorization"].split("/")[2])
        there = {"x_amz_bucket_region": "eu-west-3"} | ({"Location": "/"} if status == 307 else {})
        return regions[-1] != "eu-west-3" and refusal(status, code, **there)

    stand_in.answer = answer
    sync(tarn)
    assert (regions[0], set(regions[1:])) == ("us-east-1", {"eu-west-3"})
    if status != 307:  # DuckDB follows that one to the host that it names.
        assert tarn.query("FROM glob('s3://b/t/*.csv')") == [("s3://b/t/a.csv",)]


def test_a_folder_that_is_gone_is_no_deletion(tarn, stand_in):
    sync(tarn)
    tarn.sync("s3://b/t/*.csv", "--as", "kept", "--keep-deleted")
    stand_in.answer = lambda _: listing("")
    assert "there is nothing at" in sync(tarn, code=1)
    tarn.sync("--table", "kept")
    assert tarn.query("FROM t UNION ALL FROM kept") == [("x",), ("x",)]


def test_an_object_may_stand_for_the_folder(tarn, stand_in):
    both = listing(ENTRY.replace("t/a.csv", "t/") + ENTRY)
    stand_in.answer = lambda request: "list-type" in request.path and both
    sync(tarn)
    assert tarn.query("FROM t") == [("x",)]


def test_a_page_may_be_empty(tarn, stand_in):
    more = "<IsTruncated>true</IsTruncated><NextContinuationToken>n</NextContinuationToken>"
    stand_in.answer = lambda request: (
        "list-type" in request.path and "continuation-token" not in request.path and listing(more)
    )
    sync(tarn)
    assert tarn.query("FROM t") == [("x",)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {}, b"<html><p>Sign in to use this network</p></html>"), "not a listing"),
        ((200, {}, b""), "not a listing"),
        (listing("<IsTruncated>true</IsTruncated>"), "where its listing goes on"),
        (listing(ENTRY.replace("t/a", "a")), "keys from elsewhere"),
        (listing("<CommonPrefixes><Prefix>t/_delta_log/</Prefix></CommonPrefixes>"), "Delta Lake"),
        (listing(ENTRY.replace("<ETag>e</ETag>", "")), "no ETag"),
        (listing(ENTRY.replace(">e<", ">other<")), "keeps changing"),
    ],
)
def test_a_doubtful_listing_deletes_nothing(tarn, stand_in, answer, message):
    sync(tarn)
    stand_in.answer = lambda request: "list-type" in request.path and answer
    assert message in sync(tarn, code=1)
    assert tarn.query("FROM t") == [("x",)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (refusal(403, "InvalidObjectState"), "restore it from the archive"),
        (refusal(403, "AccessDenied"), "cannot read 's3://b/t/a.csv'"),
        ((206, {"ETag": "e", "Content-Range": "bytes 0-1/4"}, TEXT[:2]), "other bytes"),
    ],
)
def test_an_object_that_cannot_be_read_is_named(tarn, stand_in, answer, message):
    stand_in.answer = lambda request: "list-type" not in request.path and answer
    assert message in sync(tarn, code=1)


def test_an_interrupt_ends_the_wait_for_an_answer(tarn, stand_in):
    asked, over = threading.Event(), threading.Event()
    stand_in.answer = lambda _: asked.set() or not over.wait()
    tarn.sync("-", "--as", "t", "--format", "csv", stdin="v\nx\n")
    process = tarn.start("push", "--to", "s3://b/t", "--timeout", "1h")
    try:
        assert asked.wait(PATIENCE_SECONDS)
        process.send_signal(signal.SIGINT)
        tarn.finish(process, code=130)
    finally:
        over.set()


def test_certificates_are_checked(tarn):
    authority, _ = certificate(tarn.folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority, tarn.folder / "key.pem")
    with http.server.ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.answer = usual
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        tarn.env |= {"AWS_ENDPOINT_URL": f"https://{HOST}:{server.server_port}"}
        glob = "FROM glob('s3://b/t/*.csv')"
        try:
            assert "AWS_CA_BUNDLE" in sync(tarn, code=1)
            assert "certificate" in tarn.run("query", glob, code=1).err
            tarn.env["AWS_CA_BUNDLE"] = str(authority)
            sync(tarn)
            assert tarn.query(glob) == [("s3://b/t/a.csv",)]
        finally:
            server.shutdown()
