module example.com/shop

go 1.26.0

require (
	github.com/aws/aws-cdk-go/awscdk/v2 v2.258.0
	github.com/aws/constructs-go/constructs/v10 v10.8.1
	github.com/aws/jsii-runtime-go v1.141.0
	github.com/cfn-kube/cfn-kube/cfnkube v0.0.0
)

// What `npm run package` wrote.
replace github.com/cfn-kube/cfn-kube/cfnkube => ../../out/go/cfnkube
