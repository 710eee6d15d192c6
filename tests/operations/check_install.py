"""Install the site and the client from a git URL, apart from the checkout, and run the demo with both.

python -m tests.operations.check_install git+file://$PWD
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"

PACKAGES = ["crowd", "frontend", "game", "inference"]
USE_CLIENT = """
import sys, crowdlink_client
assert crowdlink_client.__file__.startswith(sys.prefix)
client = crowdlink_client.Client(*sys.argv[1:], trust_env=False)
assert len(client.project(client.projects()[0]["id"]).table("workers").columns)
"""


def install(url, folder):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, url], check=True)
    [wheel] = folder.glob("*.whl")
    committed = subprocess.check_output(["git", "ls-tree", "-r", "--name-only", "HEAD", *PACKAGES], text=True)
    missing = set(committed.splitlines()) - set(zipfile.ZipFile(wheel).namelist())
    assert not missing, f"not in the wheel: {sorted(missing)}"

    venv.create(folder / "env", symlinks=True)
    subprocess.run([*pip, "--python", folder / "env/bin/python", "install", "--no-deps", wheel], check=True)
    client = f"{url}#subdirectory=client"
    subprocess.run([*pip, "--python", folder / "env/bin/python", "install", "--no-deps", client], check=True)
    # This lends it our dependencies, but not the hook that points at the checkout.
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/crowdlink"


def main(url):
    import django

    django.setup()
    from tests.operations.live_site import LiveSite
    from tests.operations.processes import eventually

    with tempfile.TemporaryDirectory() as name:
        site = LiveSite(Path(name) / "data")
        site.command = [install(url, Path(name))]
        try:
            site.serve("demo")
            site.token = site.run("adduser", "checker", "--role", "admin").stdout.decode().strip()
            status, page = site.request("GET", "/sign-in/")
            assets = re.findall(r'"(/static/[^"]+)"', page.decode())
            assert status == 200 and assets and all(site.request("GET", path)[0] == 200 for path in assets)
            projects = site.request("GET", "/api/projects/")[1]["results"]
            assert projects
            for project in (f"/api/projects/{project['id']}" for project in projects):
                eventually(
                    lambda url=f"{project}/progress/": site.request("GET", url)[1]["status"] != "importing"
                )
                if site.request("GET", f"{project}/candidates/")[0] == 200:
                    site.ended(site.request("POST", f"{project}/candidates/accept/")[1]["job"])
                assert site.ended(site.request("POST", f"{project}/infer/")[1]["job"])["state"] == "done"
                assert site.request("POST", f"{project}/next/")[0] == 200
            python, address = Path(name, "env/bin/python"), f"http://127.0.0.1:{site.port}"
            subprocess.run([python, "-c", USE_CLIENT, address, site.token], cwd=name, check=True)
        finally:
            site.close()
            print(site.log)
    print("The installed site runs the demo, and the installed client reads from it.")


if __name__ == "__main__":
    main(sys.argv[1])
