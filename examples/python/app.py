"""A cluster that already uses the CDK's add_manifest, with a release, a manifest and a service account of cfn-kube."""

import os

from aws_cdk import App, Aspects, CfnParameter, Stack
from aws_cdk import aws_eks as eks
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sqs as sqs
from cfn_kube import ChartPatch, HelmRelease, KubectlTakeover, KubeManifest, KubeProvider, KubeServiceAccount, PatchTarget

app = App(outdir=os.environ.get("CDK_OUTDIR", "cdk.out"))
stack = Stack(app, "Shop")
layer_arn = CfnParameter(stack, "KubectlLayerArn").value_as_string
cluster = eks.Cluster(
    stack,
    "Cluster",
    version=eks.KubernetesVersion.V1_34,
    kubectl_layer=lambda_.LayerVersion.from_layer_version_arn(stack, "Kubectl", layer_arn),
)
namespace = cluster.add_manifest("Namespace", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})

provider = KubeProvider(stack, "Kube", cluster=cluster)
# A stack that is deployed already starts with "retain".
Aspects.of(app).add(KubectlTakeover(provider=provider, step="adopt"))

account = KubeServiceAccount(stack, "Account", provider=provider, name="web", namespace="shop")
account.node.add_dependency(namespace)
queue = sqs.Queue(stack, "Orders")
queue.grant_send_messages(account)

replicas = CfnParameter(stack, "Replicas", type="Number", default=2)
release = HelmRelease(
    stack,
    "Web",
    provider=provider,
    chart="../../templates/examples/charts/hello",
    namespace="shop",
    # None drops one of the chart's defaults, and a large integer stays exact.
    values={"greeting": None, "replicas": replicas.value_as_number, "seed": 9007199254740993},
    patches=[
        ChartPatch(
            target=PatchTarget(kind="Deployment"),
            patch={"spec": {"template": {"spec": {"serviceAccountName": account.service_account_name}}}},
        )
    ],
)

KubeManifest(
    stack,
    "Config",
    provider=provider,
    namespace="shop",
    manifest={
        "apiVersion": "v1",
        "data": {"queue": queue.queue_url, "service": release.attribute("Service0")},
        "kind": "ConfigMap",
        "metadata": {"name": "settings"},
    },
)

app.synth()
