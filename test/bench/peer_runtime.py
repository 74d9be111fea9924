"""Runs a Python handler in the sandbox. The protocol is in cli/sandbox/lambda/bootstrap.ts."""
import importlib
import json
import os
import sys

# A writable home lets kubectl and Helm keep their caches between warm invocations.
os.environ["HOME"] = os.environ["TEST_OUTDIR"] = os.environ["TMPDIR"]
sys.path.insert(0, os.environ["LAMBDA_TASK_ROOT"])
handler = importlib.import_module("index").handler


def say(**message):
    os.write(3, (json.dumps(message) + "\n").encode())


say()
for line in open(3):
    try:
        say(payload=json.dumps(handler(json.loads(json.loads(line)["event"]), None)))
    except Exception as error:
        say(payload=json.dumps({"errorMessage": str(error)}), failed=True)
