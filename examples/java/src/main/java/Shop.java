import io.github.cfnkube.ChartPatch;
import io.github.cfnkube.ExactInteger;
import io.github.cfnkube.HelmRelease;
import io.github.cfnkube.KubeManifest;
import io.github.cfnkube.KubeProvider;
import io.github.cfnkube.KubeServiceAccount;
import io.github.cfnkube.KubectlTakeover;
import io.github.cfnkube.PatchTarget;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import software.amazon.awscdk.App;
import software.amazon.awscdk.Aspects;
import software.amazon.awscdk.CfnParameter;
import software.amazon.awscdk.JsonNull;
import software.amazon.awscdk.Stack;
import software.amazon.awscdk.services.eks.Cluster;
import software.amazon.awscdk.services.eks.KubernetesVersion;
import software.amazon.awscdk.services.lambda.LayerVersion;
import software.amazon.awscdk.services.sqs.Queue;

/** A cluster that already uses the CDK's addManifest, with a release, a manifest and a service account of cfn-kube. */
public class Shop {
  public static void main(String[] args) {
    var app = App.Builder.create().outdir(System.getenv().getOrDefault("CDK_OUTDIR", "cdk.out")).build();
    var stack = new Stack(app, "Shop");
    var layerArn = new CfnParameter(stack, "KubectlLayerArn").getValueAsString();
    var cluster = Cluster.Builder.create(stack, "Cluster")
        .version(KubernetesVersion.V1_34)
        .kubectlLayer(LayerVersion.fromLayerVersionArn(stack, "Kubectl", layerArn))
        .build();
    // Sorted, since addManifest would keep the order of Map.of, which differs from run to run.
    var namespace = cluster.addManifest(
        "Namespace", new TreeMap<>(Map.of("apiVersion", "v1", "kind", "Namespace", "metadata", Map.of("name", "shop"))));

    var provider = KubeProvider.Builder.create(stack, "Kube").cluster(cluster).build();
    // A stack that is deployed already starts with "retain".
    Aspects.of(app).add(KubectlTakeover.Builder.create().provider(provider).step("adopt").build());

    var account = KubeServiceAccount.Builder.create(stack, "Account")
        .provider(provider)
        .name("web")
        .namespace("shop")
        .build();
    account.getNode().addDependency(namespace);
    var queue = new Queue(stack, "Orders");
    queue.grantSendMessages(account);

    var replicas = CfnParameter.Builder.create(stack, "Replicas").type("Number").defaultValue(2).build();
    var pod = Map.of("serviceAccountName", account.getServiceAccountName());
    var release = HelmRelease.Builder.create(stack, "Web")
        .provider(provider)
        .chart("../../templates/examples/charts/hello")
        .namespace("shop")
        // JsonNull drops one of the chart's defaults, and ExactInteger keeps a large integer exact.
        .values(Map.of(
            "greeting", JsonNull.INSTANCE,
            "replicas", replicas.getValueAsNumber(),
            "seed", new ExactInteger("9007199254740993")))
        .patches(List.of(ChartPatch.builder()
            .target(PatchTarget.builder().kind("Deployment").build())
            .patch(Map.of("spec", Map.of("template", Map.of("spec", pod))))
            .build()))
        .build();

    KubeManifest.Builder.create(stack, "Config")
        .provider(provider)
        .namespace("shop")
        .manifest(Map.of(
            "apiVersion", "v1",
            "data", Map.of("queue", queue.getQueueUrl(), "service", release.attribute("Service0")),
            "kind", "ConfigMap",
            "metadata", Map.of("name", "settings")))
        .build();

    app.synth();
  }
}
