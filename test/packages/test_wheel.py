"""What jsii would do to Python's values, and the command. `npm run check-packages` runs this where the wheel is installed."""

import datetime
import json
import subprocess
import sys
import unittest
from pathlib import Path

from aws_cdk import App, CfnParameter, Fn, SecretValue, Stack
from aws_cdk.assertions import Match, Template
from cfn_kube import HelmRelease, KubeAssertions, KubeManifest, KubePatch, KubeProvider, RepoCredentials

CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
DATA = {"none": None, "list": [None, 1.5, True], "large": -(2**63) + 1, "empty": {}, "snake_case": "é\n"}


class WheelTest(unittest.TestCase):
    def setUp(self):
        self.stack = Stack(App(), "Shop")
        self.provider = KubeProvider.from_kube_provider_attributes(
            self.stack, "Kube", service_token="arn:aws:lambda:us-east-1:123456789012:function:g", cluster_name="prod"
        )

    def sent(self, resource_type):
        (resource,) = Template.from_stack(self.stack).find_resources(resource_type).values()
        return resource["Properties"]

    def release(self, **props):
        return HelmRelease(self.stack, "Web", provider=self.provider, chart="oci://host/web", **props)

    def test_data_arrives_as_written(self):
        KubeManifest(self.stack, "It", provider=self.provider, manifest=[{**CONFIG_MAP, "data": DATA}])
        KubePatch(self.stack, "Patch", provider=self.provider, name="cm/a", patch=DATA)
        self.release(values=DATA, patches=[{"target": "Pod/a", "patch": DATA, "patch_type": "merge"}])
        release = self.sent("Custom::HelmRelease")
        self.assertEqual(json.loads(self.sent("Custom::KubeManifest")["Manifest"])[0]["data"], DATA)
        self.assertEqual(json.loads(self.sent("Custom::KubePatch")["Patch"]), DATA)
        self.assertEqual(json.loads(release["ValueYaml"]), DATA)
        self.assertEqual(json.loads(release["Patches"][0]["Patch"]), DATA)
        self.assertEqual(release["Patches"][0]["PatchType"], "merge")

    def test_tokens_and_the_assertions(self):
        values = {
            "text": f"at {Fn.import_value('host')}",
            "number": CfnParameter(self.stack, "Replicas", type="Number").value_as_number,
            "choice": Fn.condition_if("IsProd", "a", "b"),
        }
        release = self.release(values={**values, "none": None})
        manifest = KubeManifest(self.stack, "It", provider=self.provider, manifest=CONFIG_MAP)
        kube = KubeAssertions.from_stack(self.stack)
        self.assertEqual(kube.values_of(release), {**self.stack.resolve(values), "none": None})
        self.assertEqual(kube.manifest_of(manifest), [CONFIG_MAP])
        kube.template.has_resource_properties(
            "Custom::KubeManifest", {"Manifest": Match.array_with([Match.object_like({"kind": "ConfigMap"})])}
        )

    def test_structs_and_unions(self):
        self.release(
            release_name="web",
            adopt="Required",
            wait_for=[{"for_": "condition=Ready"}],
            attributes={"Host": {"object": "Service/web", "json_path": "{.spec.clusterIP}"}},
            repo_credentials=RepoCredentials(username="ci", password=SecretValue.secrets_manager("login")),
        )
        sent = self.sent("Custom::HelmRelease")
        self.assertEqual(sent["Adopt"], "Required")
        self.assertEqual(sent["WaitFor"], [{"For": "condition=Ready"}])
        self.assertEqual(sent["Attributes"]["Host"]["JsonPath"], "{.spec.clusterIP}")
        self.assertIn("secretsmanager:login", sent["RepoCredentials"]["Password"])

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(TypeError, "values.since is a date"):
            self.release(values={"since": datetime.date(2020, 1, 1)})
        with self.assertRaisesRegex(RuntimeError, "OnDelete must be one of"):
            self.release(on_delete="Keep")

    def test_what_convert_writes_runs(self):
        manifest = {**CONFIG_MAP, "metadata": {"name": "a"}, "data": DATA}
        command = [Path(sys.executable).with_name("cfn-kube"), "convert", "-", "--to", "python"]
        module = {}
        exec(subprocess.check_output(command, input=json.dumps(manifest).encode()), module)
        module["App"](self.stack, "App", provider=self.provider)
        self.assertEqual(json.loads(self.sent("Custom::KubeManifest")["Manifest"]), [manifest])
