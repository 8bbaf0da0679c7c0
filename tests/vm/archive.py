# SPDX-License-Identifier: MIT
"""Unpacks Debian packages without installing them.

apt does the fetching and checks the signatures. It runs with state and sources of its own, made
from the machine's mirror settings, so it needs no privileges and leaves the machine's apt alone.
"""

import contextlib
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

from .host import CACHE, SetupError, call, locked, progress

BOOKWORM = ("bookworm", "bookworm-security")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# A mirror drops a package soon after its successor arrives, so old lists name missing files.
LISTS_LIFETIME = 3600

# `dpkg-deb --extract` would replace the links of a merged /usr with directories.
EXTRACT = 'dpkg-deb --fsys-tarfile "$1" | tar -x --no-same-owner --keep-directory-symlink -C "$2"'

APT_CONF = """\
Dir::State "{state}";
Dir::State::lists "{state}/lists";
Dir::State::status "/dev/null";
Dir::Cache "{state}";
Dir::Cache::pkgcache "{state}/pkgcache.bin";
Dir::Etc::sourcelist "{state}/sources.list";
Dir::Etc::sourceparts "{state}/empty";
Dir::Etc::preferences "{state}/empty/none";
Dir::Etc::preferencesparts "{state}/empty";
Acquire::Languages "none";
Acquire::Retries "3";
APT::Architecture "{arch}";
APT::Sandbox::User "root";
#clear APT::Architectures;
#clear APT::Default-Release;
#clear APT::Update;
"""


def mirror(security):
    """The address that this machine uses for Debian's main or security archive."""
    variable = "PERFGATE_SECURITY_MIRROR" if security else "PERFGATE_MIRROR"
    if os.environ.get(variable):
        return os.environ[variable]

    def find(*options):
        return call("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", *options,
                    "Identifier: Packages", "Component: main").splitlines()

    # Labels are known only once the machine has package lists. Until then, go by the path.
    labelled = find("Label: Debian-Security" if security else "Label: Debian")
    path = r"\S*/debian-security/ \S+" if security else r"\S*/debian/ [a-z]+"
    found = labelled or [line for line in find("--no-release-info") if re.fullmatch(path, line)]
    if not found:
        raise SetupError(f"apt's sources name no Debian {'security ' * security}mirror: "
                         f"set {variable} to the address of one")
    return found[0].split()[0]


class Archive:
    """The packages of some suites, for one architecture. Get one from open_archive()."""

    def __init__(self, state):
        self._config = state / "apt.conf"

    def newest(self, package):
        """NAME=VERSION. Given a bare name, apt prefers any other suite to backports."""
        versions = call("apt-cache", "-c", self._config, "madison", package).split("|")
        if len(versions) < 2:
            raise SetupError(f"the Debian mirror has no {package}")
        return f"{package}={versions[1].strip()}"

    def dependencies(self, package, pattern):
        """The names of the dependencies of a package that match a regular expression."""
        record = call("apt-cache", "-c", self._config, "show", "--no-all-versions", package)
        depends = re.search(r"^Depends: (.*)", record, re.MULTILINE)
        return [name for name in re.findall(r"(?:^|[,|] )([^\s,]+)", depends[1] if depends else "")
                if re.fullmatch(pattern, name)]

    def dependency(self, package, pattern):
        """The first of them."""
        for name in self.dependencies(package, pattern):
            return name
        raise SetupError(f"Debian's {package} depends on nothing like {pattern}")

    def closure(self, packages):
        """NAME=VERSION for all that installing some packages on an empty machine would."""
        plan = call("apt-get", "-c", self._config, "install", "--simulate",
                    "--no-install-recommends", *packages)
        return [f"{name}={version}"
                for name, version in re.findall(r"^Inst (\S+) \((\S+)", plan, re.MULTILINE)]

    def unpack(self, packages, directory):
        with tempfile.TemporaryDirectory(dir=self._config.parent) as downloads:
            call("apt-get", "-c", self._config, "download", *packages, cwd=downloads)
            for deb in sorted(Path(downloads).glob("*.deb")):
                progress(f"Unpacking {deb.name}")
                call("bash", "-o", "pipefail", "-c", EXTRACT, "bash", deb, directory)


@contextlib.contextmanager
def open_archive(suites, arch="amd64"):
    if not shutil.which("apt-get") or not os.path.exists(KEYRING):
        raise SetupError("fetching Debian's packages needs apt and debian-archive-keyring: "
                         "install both")
    state = CACHE / "apt" / "_".join([*suites, arch])
    sources = state / "sources.list"
    updated = state / "updated"
    with locked(state):
        if not updated.exists() or time.time() - updated.stat().st_mtime > LISTS_LIFETIME:
            progress(f"Reading the package lists of {', '.join(suites)}")
            for name in ("lists/partial", "empty"):
                (state / name).mkdir(parents=True, exist_ok=True)
            (state / "apt.conf").write_text(APT_CONF.format(state=state, arch=arch))
            sources.write_text("".join(
                f"deb [signed-by={KEYRING}] {mirror(suite.endswith('-security'))} {suite} main\n"
                for suite in suites))
            call("apt-get", "-c", state / "apt.conf", "update", "--error-on=any", show=True)
            updated.touch()
        yield Archive(state)
