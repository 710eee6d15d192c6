"""A stand-in for the network that webhooks use, and a receiver on loopback."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Network:
    """Answers every look-up itself, and opens a real socket only to a receiver that a test has started."""

    def __init__(self):
        self.names, self.receivers, self.connected = {}, {}, []

    def install(self, monkeypatch):
        monkeypatch.setattr("crowd.integrations.sending.getaddrinfo", self.look_up)
        monkeypatch.setattr("crowd.integrations.sending.create_connection", self.connect)
        return self

    def look_up(self, host, port, **unused):
        """`names` has a list of answers for each name. The last answer is given again and again."""
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        answers = self.names[host]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return [(0, socket.SOCK_STREAM, 0, "", (address, port)) for address in answer]

    def connect(self, address, timeout):
        self.connected.append(address[0])
        if address[0] not in self.receivers:
            raise ConnectionRefusedError
        return socket.create_connection(self.receivers[address[0]].server_address, timeout)


class Receiver(ThreadingHTTPServer):
    """`reply` is a status and headers, or "hang", "trickle" or "drop"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.received, self.closing = (204, {}), [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *unused):
        """The sender hangs up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, reply = self.rfile.read(int(self.headers["Content-Length"])), self.server.reply
        self.server.received.append((self.path, dict(self.headers), body))
        if reply in ("hang", "trickle"):
            while not self.server.closing.wait(0.02):
                self.wfile.write(b"H" * (reply == "trickle"))
        elif reply != "drop":
            self.send_response(reply[0])
            for header in reply[1].items():
                self.send_header(*header)
            self.end_headers()

    def log_message(self, *unused):
        pass
