"""A Kerberos realm on loopback, from the programs that come with FreeTDS's own library."""

import contextlib
import subprocess
import sys
from pathlib import Path

from harness import servers
from harness.program import ROOT, wait_until

PREFIX = ROOT / ".deps/build"
CONFIGURATION = """
[libdefaults]
  default_realm = TARN.TEST
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  udp_preference_limit = 1
[realms]
  TARN.TEST = {{
    kdc = {place}
    kdc_listen = {place}
    kdc_tcp_listen = {place}
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
  }}
"""


@contextlib.contextmanager
def realm(folder, service):
    """Gives the environment of a user with a ticket, in which the keytab is that of `service`."""
    port = servers.free_port()
    configuration = folder / "krb5.conf"
    configuration.write_text(CONFIGURATION.format(place=f"{servers.HOST}:{port}", folder=folder))
    env = dict.fromkeys(["KRB5_CONFIG", "KRB5_KDC_PROFILE"], str(configuration))
    env |= {"KRB5CCNAME": f"FILE:{folder}/tickets", "KRB5_KTNAME": f"FILE:{folder}/keytab"}
    env |= {"KRB5RCACHETYPE": "none"}

    def run(program, *words):
        subprocess.run([PREFIX / program, *words], env=env, check=True, capture_output=True)

    run("sbin/kdb5_util", "create", "-s", "-P", "master")
    for name in ("ada", service):
        run("sbin/kadmin.local", "-p", "admin", "addprinc", "-randkey", name)
        run("sbin/kadmin.local", "-p", "admin", "ktadd", name)
    with subprocess.Popen([PREFIX / "sbin/krb5kdc", "-n"], env=env) as center:
        try:
            wait_until(lambda: servers.listens(port), "the KDC listens")
            run("bin/kinit", "-k", "ada")
            yield env
        finally:
            center.kill()


def accept(token):
    """Checks a client's token against the keytab of this process's environment. Returns the
    client's name, and the token that proves the server to it."""
    script, library = Path(__file__).with_name("accept_ticket.py"), "lib/libgssapi_krb5.so.2"
    lines = subprocess.check_output([sys.executable, "-I", script, PREFIX / library], input=token)
    return tuple(bytes.fromhex(line) for line in lines.decode().splitlines())
