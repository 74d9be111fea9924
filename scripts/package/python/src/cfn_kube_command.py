"""The `cfn-kube` command, which is a Node program inside the wheel's npm package.

This stands outside `cfn_kube`, since importing that loads the whole CDK. jsii's own launcher does so on every run, and
kills the command on Ctrl-C before it has cleaned up.
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path


def main() -> None:
    node = shutil.which(os.environ.get("JSII_NODE", "node"))
    if not node:
        sys.exit("error: cfn-kube needs Node 20 or later, as the CDK does, and found no node on PATH")
    try:
        command = [node, str(unpacked() / "dist/cli/main.mjs"), *sys.argv[1:]]
    except OSError as error:
        sys.exit(f"error: Cannot unpack cfn-kube: {error}. Set CFN_KUBE_CACHE to a folder that you may write to")
    # Windows cannot replace a process.
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(node, command)


def unpacked() -> Path:
    """The npm package, unpacked once into the folder where the command keeps its tools."""
    archive = next(Path(importlib.util.find_spec("cfn_kube").origin).parent.glob("_jsii/*.tgz"))
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("CFN_KUBE_CACHE") or caches / "cfn-kube")
    folder = cache / f"package-{hashlib.sha256(archive.read_bytes()).hexdigest()[:16]}"
    if folder.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as partial, tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(partial)
        try:
            Path(partial, "package").rename(folder)
        except OSError:
            # Another run may have been quicker.
            if not folder.exists():
                raise
    return folder
