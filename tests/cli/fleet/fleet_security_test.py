"""Who gets into a fleet, and where its secrets may be."""

import contextlib
import json
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

from fleet_harness import SERVER, FleetTest
from harness import MATMUL, wait_until

TOKEN = "authorization {token: secret}\n"


class Security(FleetTest):
    def changed(self, role, **changes):
        path = self.folder / "changed.creds"
        path.write_text(json.dumps({**json.loads(Path(self.fleet[role]).read_text()), **changes}))
        path.chmod(0o600)
        return path

    def refused(self, *words):
        return self.ridgeline(*words, status=2)[1]

    def server_answers(self, login, command=""):
        """What this test's server says first to a client that is not Ridgeline."""
        trust = ssl.create_default_context(cafile=self.home / "server.crt")
        with socket.create_connection(("127.0.0.1", self.port)) as plain:
            plain.recv(1 << 16)
            link = trust.wrap_socket(plain, server_hostname="ridgeline-fleet")
        with link, link.makefile("rw", newline="") as file:
            file.write(f"CONNECT {json.dumps({'verbose': False, **login})}\r\n{command}PING\r\n")
            file.flush()
            return file.readline().strip()

    def login(self, role):
        secrets = json.loads(Path(self.fleet[role]).read_text())
        return {"user": secrets["user"], "pass": secrets["password"]}

    def test_wrong_and_missing_credentials_are_refused(self):
        self.serve()
        del self.environment["RIDGELINE_CREDS"]
        for role, command in (
            ("client_creds", ["fleet", "status"]),
            ("worker_creds", ["worker", "--key", "k"]),
        ):
            wrong = self.changed(role, password="guess")
            self.assertIn("refused these credentials", self.refused(*command, "--creds", wrong))
            self.assertIn("needs credentials", self.refused(*command, "--join", self.fleet["url"]))
        self.assertIn("Authorization Violation", self.server_answers({}))

    def test_a_workers_credentials_cannot_submit(self):
        self.serve()
        self.worker("box", "--device", "cpu")
        err = self.refused("tune", *MATMUL, "--device", "fleet:box", "--creds", self.fleet["worker_creds"])
        self.assertIn("not permitted to submit work", err)
        err = self.refused("worker", "--key", "box", "--creds", self.fleet["client_creds"])
        self.assertIn("not permitted to take work", err)
        for subject in (
            "ridgeline.jobs.q",
            "$O.ridgeline.C.x",
            "$KV.ridgeline_studies.box.x",
            "$JS.API.STREAM.CREATE.S",
            "ridgeline.inbox.worker.x",
        ):
            answer = self.server_answers(self.login("worker_creds"), f"PUB {subject} 0\r\n\r\n")
            self.assertIn("Permissions Violation", answer, subject)
        self.assertEqual(
            self.server_answers(self.login("client_creds"), "PUB ridgeline.jobs.q 0\r\n\r\n"), "PONG"
        )

    def test_a_worker_may_acknowledge_only_jobs_but_in_both_of_jetstreams_forms(self):
        self.serve()
        for start in ("$JS.ACK", "$JS.ACK._.a1B2c3D4"):
            for stream, answer in (("RIDGELINE_JOBS", "PONG"), ("OTHER", "Permissions Violation")):
                command = f"PUB {start}.{stream}.queue.1.2.2.1700000000.0 0\r\n\r\n"
                self.assertIn(answer, self.server_answers(self.login("worker_creds"), command))

    def test_whoever_takes_the_port_on_loopback_is_sent_no_password(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            path = self.folder / "plain.creds"
            url = f"nats://127.0.0.1:{listener.getsockname()[1]}"
            path.write_text(json.dumps({"url": url, "user": "client", "password": "hunter2"}))
            path.chmod(0o600)
            process = self.start("fleet", "status", "--creds", path)
            with listener.accept()[0] as link, contextlib.suppress(ConnectionResetError):
                link.sendall(b'INFO {"auth_required": true, "max_payload": 1048576}\r\n')
                self.assertEqual(link.recv(1 << 16), b"")
        self.assertIn("has no TLS", process.communicate()[1])

    def test_a_large_message_is_refused_and_another_protocol_is_reported(self):
        self.serve()
        login = self.login("worker_creds")
        self.assertIn("Maximum Payload", self.server_answers(login, "PUB ridgeline.reports.x 2000000\r\n"))
        self.assertEqual(self.server_answers(login, "PUB $KV.ridgeline_workers.k.w 3\r\nRL~\r\n"), "PONG")
        (warning,) = wait_until(lambda: self.json("fleet", "status")["warnings"], "the warning")
        self.assertIn("another protocol", warning)

    def test_secrets_stay_in_private_files(self):
        self.serve()
        self.assertTrue(self.fleet["url"].startswith("tls://127.0.0.1:"))
        worker = self.worker("box", "--device", "cpu")
        said = "".join(self.ridgeline("tune", *MATMUL, "--device", "fleet:box", "--trials", 2))
        for process in (self.server.pid, self.nats_process(), worker.pid):
            said += Path(f"/proc/{process}/cmdline").read_text()
        for process in (worker, self.server):
            process.terminate()
            said += "".join(process.communicate())
        secrets = [self.login(role)["pass"] for role in ("client_creds", "worker_creds")]
        self.assertFalse([secret for secret in secrets if secret in said])
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        holders = {path.name for path in files for secret in secrets if secret.encode() in path.read_bytes()}
        self.assertEqual(holders, {"client.creds", "worker.creds", "server.conf"})
        self.assertFalse([path for path in (self.home, *self.home.rglob("*")) if path.stat().st_mode & 0o077])
        self.assertFalse((self.folder / "config").exists())

    def test_only_the_fleets_own_certificate_is_trusted_and_credentials_outlive_the_server(self):
        self.serve()
        before = Path(self.fleet["client_creds"]).read_text()
        self.assertIn("being served from", self.refused("fleet", "serve", "--dir", self.home))
        self.assertIn(
            "in use", self.ridgeline("fleet", "serve", "--dir", "other", "--port", self.port, status=1)[1]
        )
        other = self.start("fleet", "serve", "--dir", "other", "--port", 0, "--json")
        foreign = json.loads(Path(json.loads(other.stdout.readline())["client_creds"]).read_text())["ca"]
        for change in ({"ca": foreign}, {"tls_name": "someone-else"}):
            self.assertIn(
                "not one that these credentials trust",
                self.refused("fleet", "status", "--creds", self.changed("client_creds", **change)),
            )

        nats = self.nats_process()
        self.server.send_signal(signal.SIGINT)
        self.assertEqual(self.server.wait(), 0)
        self.assertFalse(Path(f"/proc/{nats}").exists())
        self.assertIn("cannot reach the fleet", self.ridgeline("fleet", "status", status=1)[1])
        self.serve("--tls", port=self.port)
        self.assertEqual(Path(self.fleet["client_creds"]).read_text(), before)

    def test_bad_files_and_urls_are_named_and_never_quoted(self):
        self.serve()
        path = self.changed("client_creds")
        status = ["fleet", "status", "--creds", path]
        self.assertIn("is not a fleet's URL", self.refused(*status, "--join", "nats://127.0.0.1:port"))
        err = self.refused(*status, "--join", f"nats://me:hunter2@127.0.0.1:{self.port}")
        self.assertRegex(err, "^(?!.*hunter2).*no user or password")
        path.chmod(0o644)
        self.assertIn("chmod 600", self.refused(*status))
        path.chmod(0o600)
        for text, cause in (
            ('{\n"password": hunter2}', "line 2"),
            ('{"hunter2": ""}', "no names but"),
            ("[]", "JSON object"),
            ("{}", "holds no credentials"),
        ):
            path.write_text(text)
            self.assertRegex(self.refused(*status), f"^(?!.*hunter2).*{cause}")

    def test_saved_settings_stand_in_for_the_options(self):
        self.serve()
        del self.environment["RIDGELINE_CREDS"]
        self.assertIn("not permitted", self.refused("fleet", "use", "--creds", self.fleet["worker_creds"]))
        self.ridgeline("fleet", "use", "--creds", self.fleet["client_creds"])
        self.assertEqual(self.json("fleet", "status")["url"], self.fleet["url"])
        self.ridgeline("fleet", "forget")
        self.assertIn("needs credentials", self.refused("fleet", "status"))

    def own_server(self, settings=""):
        """It borrows the certificate that `fleet serve` makes."""
        if not hasattr(self, "server"):
            self.serve()
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "settings").write_text(settings)
        command = [SERVER, "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", folder, "-c", folder / "settings"]
        command += ["--tlscert", self.home / "server.crt", "--tlskey", self.home / "server.key"]
        server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.addCleanup(server.__exit__, None, None, None)
        self.addCleanup(server.kill)
        self.port = next(
            int(found[1]) for line in server.stderr if (found := re.search(r"connections on .*:(\d+)", line))
        )
        path = self.folder / "own.creds"
        trust = {"ca_file": str(self.home / "server.crt"), "tls_name": "ridgeline-fleet"}
        login = {"user": "me", "password": "secret"} if "users" in settings else {"token": "secret"}
        path.write_text(json.dumps({**login, **trust}))
        path.chmod(0o600)
        self.fleet = {"url": f"tls://127.0.0.1:{self.port}", "worker_creds": path}
        return ["--join", self.fleet["url"], "--creds", path]

    def test_an_existing_server_works_unless_it_lets_anyone_in(self):
        self.assertIn(
            "asks for no credentials",
            self.refused("worker", "--key", "k", "--device", "cpu", *self.own_server()),
        )
        access = self.own_server(TOKEN)
        self.worker("box", "--device", "cpu")
        self.assertEqual(self.json("tune", *MATMUL, "--device", "fleet:box", "--trials", 2, *access)["ok"], 2)

    def test_a_message_that_the_server_refuses_is_reported(self):
        def failure(process):
            err = process.communicate(timeout=120)[1]
            self.assertEqual(process.returncode, 1, err)
            return err

        def tune(access):
            return self.start("tune", *MATMUL, "--device", "fleet:box", "--time", 60, *access)

        deny = 'authorization {users: [{user: me, password: secret, permissions: {publish: {deny: "%s"}}}]}'
        access = self.own_server(deny % "$JS.ACK.>")
        worker = self.worker("box", "--device", "cpu")
        study = tune(access)
        self.assertRegex(failure(worker), r"does not permit.*\$JS\.ACK")
        study.kill()

        access = self.own_server(TOKEN + "max_payload: 2048")
        self.worker("box", "--device", "cpu")
        self.assertRegex(failure(tune(access)), r"cannot send .* to ridgeline\.jobs.*2048")

        access = self.own_server(TOKEN)
        stream = json.dumps({"name": "RIDGELINE_JOBS", "subjects": ["ridgeline.jobs.*"], "max_msg_size": 64})
        command = f"PUB $JS.API.STREAM.CREATE.RIDGELINE_JOBS reply {len(stream)}\r\n{stream}\r\n"
        self.server_answers({"auth_token": "secret"}, command)
        self.worker("box", "--device", "cpu")
        self.assertRegex(failure(tune(access)), "did not store a job.*size exceeds")


if __name__ == "__main__":
    unittest.main()
