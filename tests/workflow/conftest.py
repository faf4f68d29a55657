import shutil
import socket
import sys
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import psutil
import pytest
from helpers import ROOT, mlflow_client


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    mlflow_client(folder).search_experiments()
    return folder / "mlflow.db"


@pytest.fixture
def store(tmp_path, empty_database):
    """A client of the test's own folder. Copying a database is much faster than making one."""
    shutil.copy(empty_database, tmp_path)
    return mlflow_client(tmp_path)


@pytest.fixture
def silent_port():
    """A socket on loopback that takes connections and never answers. Close it to use its port."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


@pytest.fixture
def mlflow_server(monkeypatch):
    """Runs an mlflow command that serves on a port, and gives its address once it answers."""
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    @contextmanager
    def serve(*arguments, port):
        command = [sys.executable, "-m", "mlflow", *arguments, "--workers", "1", "--port", port]
        server, address = psutil.Popen(list(map(str, command))), f"http://127.0.0.1:{port}"
        try:
            for _ in range(600):
                assert server.poll() is None
                with suppress(OSError), urlopen(f"{address}/health", timeout=5):
                    break
                time.sleep(0.2)
            yield address
        finally:
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            server.wait()

    return serve
