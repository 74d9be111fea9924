// A cluster that already uses the CDK's AddManifest, with a release, a manifest and a service account of cfn-kube.
package main

import (
	"cmp"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseks"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"
	"github.com/cfn-kube/cfn-kube/cfnkube"
)

type object = map[string]any

func main() {
	defer jsii.Close()

	app := awscdk.NewApp(&awscdk.AppProps{Outdir: jsii.String(cmp.Or(os.Getenv("CDK_OUTDIR"), "cdk.out"))})
	stack := awscdk.NewStack(app, jsii.String("Shop"), nil)
	layerArn := awscdk.NewCfnParameter(stack, jsii.String("KubectlLayerArn"), nil).ValueAsString()
	cluster := awseks.NewCluster(stack, jsii.String("Cluster"), &awseks.ClusterProps{
		Version:      awseks.KubernetesVersion_V1_34(),
		KubectlLayer: awslambda.LayerVersion_FromLayerVersionArn(stack, jsii.String("Kubectl"), layerArn),
	})
	namespace := cluster.AddManifest(jsii.String("Namespace"),
		&object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": "shop"}})

	provider := cfnkube.NewKubeProvider(stack, jsii.String("Kube"), &cfnkube.KubeProviderProps{Cluster: cluster})
	// A stack that is deployed already starts with "retain".
	takeover := cfnkube.NewKubectlTakeover(&cfnkube.KubectlTakeoverProps{Provider: provider, Step: jsii.String("adopt")})
	awscdk.Aspects_Of(app).Add(takeover, nil)

	account := cfnkube.NewKubeServiceAccount(stack, jsii.String("Account"), &cfnkube.KubeServiceAccountProps{
		Provider:  provider,
		Name:      jsii.String("web"),
		Namespace: jsii.String("shop"),
	})
	account.Node().AddDependency(namespace)
	queue := awssqs.NewQueue(stack, jsii.String("Orders"), nil)
	queue.GrantSendMessages(account)

	replicas := awscdk.NewCfnParameter(stack, jsii.String("Replicas"),
		&awscdk.CfnParameterProps{Type: jsii.String("Number"), Default: 2})
	release := cfnkube.NewHelmRelease(stack, jsii.String("Web"), &cfnkube.HelmReleaseProps{
		Provider:  provider,
		Chart:     jsii.String("../../templates/examples/charts/hello"),
		Namespace: jsii.String("shop"),
		// JsonNull drops one of the chart's defaults, and ExactInteger keeps a large integer exact.
		Values: &object{
			"greeting": awscdk.JsonNull_INSTANCE(),
			"replicas": replicas.ValueAsNumber(),
			"seed":     cfnkube.NewExactInteger(jsii.String("9007199254740993")),
		},
		Patches: &[]*cfnkube.ChartPatch{{
			Target: &cfnkube.PatchTarget{Kind: jsii.String("Deployment")},
			Patch:  object{"spec": object{"template": object{"spec": object{"serviceAccountName": account.ServiceAccountName()}}}},
		}},
	})

	cfnkube.NewKubeManifest(stack, jsii.String("Config"), &cfnkube.KubeManifestProps{
		Provider:  provider,
		Namespace: jsii.String("shop"),
		Manifest: object{
			"apiVersion": "v1",
			"data":       object{"queue": queue.QueueUrl(), "service": release.Attribute(jsii.String("Service0"))},
			"kind":       "ConfigMap",
			"metadata":   object{"name": "settings"},
		},
	})

	app.Synth(nil)
}
