# Generated from cdk/templates by "npm run generate". Do not edit.
AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube: the provider and a nested workload stack, for an existing EKS cluster"
Parameters:
  KubeClusterName:
    Type: String
    AllowedPattern: "[0-9A-Za-z][A-Za-z0-9_-]{0,99}"
    ConstraintDescription: must be the cluster's name, not its ARN
    Description: The name of an existing EKS cluster in this account and region.
  VPCID:
    Type: AWS::EC2::VPC::Id
    Description: The cluster's VPC.
  K8sSubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Private subnets that reach the cluster's API, and AWS through NAT or VPC endpoints.
  ControlPlaneSecurityGroup:
    Type: AWS::EC2::SecurityGroup::Id
    Description: The control plane's security group. It gets a rule that admits the workers.
  KubeConfigPath:
    Type: String
    Default: ""
    AllowedPattern: (s3://[^/]+/.+)?
    ConstraintDescription: must be empty or an s3://bucket/key URL
    Description: s3://bucket/key of an existing encrypted kubeconfig. Left empty, a key, a bucket and one are created.
  KubeConfigKmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: (arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/.+)?
    ConstraintDescription: must be empty or a key's ARN, not an alias
    Description: With KubeConfigPath, the ARN of the KMS key that encrypted it.
  KubeConfigKmsContext:
    Type: String
    Default: EKSQuickStart
    Description: The value of QSContext in the kubeconfig's encryption context.
    MinLength: 1
  CreateAccessEntry:
    Type: String
    Default: "true"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to give the workers an EKS access entry. If false, let WorkerRoleArn into the cluster yourself.
  QSS3BucketName:
    Type: String
    Description: The bucket that "cfn-kube publish" filled.
  QSS3KeyPrefix:
    Type: String
    AllowedPattern: ([^/].*/)?
    ConstraintDescription: must be empty or end with a slash, and not start with one
    Description: The prefix that it printed. A new one upgrades.
  QSS3BucketRegion:
    Type: String
    Default: ""
    Description: "Its region. Default: the stack's."
  LambdaZipsBucketName:
    Type: String
    Default: ""
    Description: "If that bucket is in another region: one in this region, published to under the same prefix."
  WorkloadTemplate:
    Type: String
    Default: templates/workload.yaml
    Description: The workload's template, under QSS3KeyPrefix. If its parameters are not those of templates/workload.yaml, make its parent with cfn-kube parent.
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: (arn:[a-z-]+:iam::([0-9]{12}|aws):policy/.+)?
    ConstraintDescription: must be empty or a managed policy's ARN
    Description: The ARN of a managed policy, as the permissions boundary of every role.
  HttpsProxy:
    Type: String
    Default: ""
    AllowedPattern: (https?://\S+)?
    ConstraintDescription: must be empty or an http:// or https:// URL
    Description: A proxy for what the workers reach, as http://host:port. It serves HTTP and HTTPS.
    NoEcho: true
  NoProxy:
    Type: String
    Default: ""
    Description: With HttpsProxy, the hosts to reach directly, with commas. Name a private cluster's endpoint here.
  LogRetentionDays:
    Type: Number
    Default: "90"
    AllowedValues:
      - "1"
      - "3"
      - "5"
      - "7"
      - "14"
      - "30"
      - "60"
      - "90"
      - "120"
      - "150"
      - "180"
      - "365"
      - "400"
      - "545"
      - "731"
      - "1096"
      - "1827"
      - "2192"
      - "2557"
      - "2922"
      - "3288"
      - "3653"
    Description: How long the functions' logs are kept.
  WorkerMemorySize:
    Type: Number
    Default: 1024
    Description: The memory of each worker, in MB. The stated limits need the default.
    MaxValue: 10240
    MinValue: 512
  ReadableObjectArns:
    Type: String
    Default: ""
    Description: ARNs of S3 objects with charts, manifests or values. Separate them with commas; * is allowed.
  ReadableSecretArns:
    Type: String
    Default: ""
    Description: ARNs of Secrets Manager secrets. Separate them with commas; * is allowed.
  ReadableParameterArns:
    Type: String
    Default: ""
    Description: ARNs of SSM parameters. Separate them with commas; * is allowed.
  DecryptionKeyArns:
    Type: String
    Default: ""
    Description: ARNs of KMS keys that encrypt those objects, secrets or parameters. Separate them with commas; * is allowed.
  ChartRepositoryArns:
    Type: String
    Default: ""
    Description: ARNs of ECR repositories with charts. Separate them with commas; * is allowed.
  AssumableRoleArns:
    Type: String
    Default: ""
    Description: ARNs of roles for RoleArn, or for a kubeconfig that names one. Separate them with commas; * is allowed.
Rules:
  ExistingKubeConfig:
    RuleCondition:
      Fn::Not:
        - Fn::Equals:
            - Ref: KubeConfigPath
            - ""
    Assertions:
      - Assert:
          Fn::Not:
            - Fn::Equals:
                - Ref: KubeConfigKmsKeyArn
                - ""
        AssertDescription: With KubeConfigPath, set KubeConfigKmsKeyArn to the key that encrypted it.
  CodeInThisRegion:
    RuleCondition:
      Fn::Equals:
        - Ref: LambdaZipsBucketName
        - ""
    Assertions:
      - Assert:
          Fn::Or:
            - Fn::Equals:
                - Ref: QSS3BucketRegion
                - ""
            - Fn::Equals:
                - Ref: QSS3BucketRegion
                - Ref: AWS::Region
        AssertDescription: Lambda reads code only from its own region. Publish there too, and set LambdaZipsBucketName.
Conditions:
  HasBucketRegion:
    Fn::Not:
      - Fn::Equals:
          - Ref: QSS3BucketRegion
          - ""
  HasZipsBucket:
    Fn::Not:
      - Fn::Equals:
          - Ref: LambdaZipsBucketName
          - ""
  LeavesOutPermissionsBoundary:
    Fn::Equals:
      - Ref: PermissionsBoundary
      - ""
  LeavesOutHttpsProxy:
    Fn::Equals:
      - Ref: HttpsProxy
      - ""
  LeavesOutNoProxy:
    Fn::Equals:
      - Ref: NoProxy
      - ""
  LeavesOutLogRetentionDays:
    Fn::Equals:
      - Ref: LogRetentionDays
      - "90"
  LeavesOutWorkerMemorySize:
    Fn::Equals:
      - Ref: WorkerMemorySize
      - "1024"
  LeavesOutReadableObjectArns:
    Fn::Equals:
      - Ref: ReadableObjectArns
      - ""
  LeavesOutReadableSecretArns:
    Fn::Equals:
      - Ref: ReadableSecretArns
      - ""
  LeavesOutReadableParameterArns:
    Fn::Equals:
      - Ref: ReadableParameterArns
      - ""
  LeavesOutDecryptionKeyArns:
    Fn::Equals:
      - Ref: DecryptionKeyArns
      - ""
  LeavesOutChartRepositoryArns:
    Fn::Equals:
      - Ref: ChartRepositoryArns
      - ""
  LeavesOutAssumableRoleArns:
    Fn::Equals:
      - Ref: AssumableRoleArns
      - ""
Resources:
  ProviderStack:
    Type: AWS::CloudFormation::Stack
    Properties:
      Parameters:
        ClusterName:
          Ref: KubeClusterName
        VpcId:
          Ref: VPCID
        SubnetIds:
          Fn::Join:
            - ","
            - Ref: K8sSubnetIds
        ControlPlaneSecurityGroup:
          Ref: ControlPlaneSecurityGroup
        CodeBucket:
          Fn::If:
            - HasZipsBucket
            - Ref: LambdaZipsBucketName
            - Ref: QSS3BucketName
        CodeKeyPrefix:
          Ref: QSS3KeyPrefix
        KubeConfigPath:
          Ref: KubeConfigPath
        KubeConfigKmsKeyArn:
          Ref: KubeConfigKmsKeyArn
        KubeConfigKmsContext:
          Ref: KubeConfigKmsContext
        CreateAccessEntry:
          Ref: CreateAccessEntry
        PermissionsBoundary:
          Fn::If:
            - LeavesOutPermissionsBoundary
            - Ref: AWS::NoValue
            - Ref: PermissionsBoundary
        HttpsProxy:
          Fn::If:
            - LeavesOutHttpsProxy
            - Ref: AWS::NoValue
            - Ref: HttpsProxy
        NoProxy:
          Fn::If:
            - LeavesOutNoProxy
            - Ref: AWS::NoValue
            - Ref: NoProxy
        LogRetentionDays:
          Fn::If:
            - LeavesOutLogRetentionDays
            - Ref: AWS::NoValue
            - Ref: LogRetentionDays
        WorkerMemorySize:
          Fn::If:
            - LeavesOutWorkerMemorySize
            - Ref: AWS::NoValue
            - Ref: WorkerMemorySize
        ReadableObjectArns:
          Fn::If:
            - LeavesOutReadableObjectArns
            - Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":s3:::"
                  - Ref: QSS3BucketName
                  - /
                  - Ref: QSS3KeyPrefix
                  - "*"
            - Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":s3:::"
                  - Ref: QSS3BucketName
                  - /
                  - Ref: QSS3KeyPrefix
                  - "*,"
                  - Ref: ReadableObjectArns
        ReadableSecretArns:
          Fn::If:
            - LeavesOutReadableSecretArns
            - Ref: AWS::NoValue
            - Ref: ReadableSecretArns
        ReadableParameterArns:
          Fn::If:
            - LeavesOutReadableParameterArns
            - Ref: AWS::NoValue
            - Ref: ReadableParameterArns
        DecryptionKeyArns:
          Fn::If:
            - LeavesOutDecryptionKeyArns
            - Ref: AWS::NoValue
            - Ref: DecryptionKeyArns
        ChartRepositoryArns:
          Fn::If:
            - LeavesOutChartRepositoryArns
            - Ref: AWS::NoValue
            - Ref: ChartRepositoryArns
        AssumableRoleArns:
          Fn::If:
            - LeavesOutAssumableRoleArns
            - Ref: AWS::NoValue
            - Ref: AssumableRoleArns
      TemplateURL:
        Fn::Join:
          - ""
          - - https://s3.
            - Fn::If:
                - HasBucketRegion
                - Ref: QSS3BucketRegion
                - Ref: AWS::Region
            - "."
            - Ref: AWS::URLSuffix
            - /
            - Ref: QSS3BucketName
            - /
            - Ref: QSS3KeyPrefix
            - templates/provider.yaml
  WorkloadStack:
    Type: AWS::CloudFormation::Stack
    Properties:
      Parameters:
        KubeManifestLambdaArn:
          Fn::GetAtt:
            - ProviderStack
            - Outputs.ServiceToken
        HelmLambdaArn:
          Fn::GetAtt:
            - ProviderStack
            - Outputs.ServiceToken
        KubeConfigPath:
          Fn::GetAtt:
            - ProviderStack
            - Outputs.KubeConfigPath
        KubeConfigKmsContext:
          Fn::GetAtt:
            - ProviderStack
            - Outputs.KubeConfigKmsContext
        KubeClusterName:
          Ref: KubeClusterName
        QSS3BucketName:
          Ref: QSS3BucketName
        QSS3KeyPrefix:
          Ref: QSS3KeyPrefix
      TemplateURL:
        Fn::Join:
          - ""
          - - https://s3.
            - Fn::If:
                - HasBucketRegion
                - Ref: QSS3BucketRegion
                - Ref: AWS::Region
            - "."
            - Ref: AWS::URLSuffix
            - /
            - Ref: QSS3BucketName
            - /
            - Ref: QSS3KeyPrefix
            - Ref: WorkloadTemplate
Outputs:
  KubeManifestLambdaArn:
    Description: The ServiceToken of every Kubernetes type.
    Value:
      Fn::GetAtt:
        - ProviderStack
        - Outputs.ServiceToken
  HelmLambdaArn:
    Description: The same function.
    Value:
      Fn::GetAtt:
        - ProviderStack
        - Outputs.ServiceToken
  KubeConfigPath:
    Description: The encrypted kubeconfig.
    Value:
      Fn::GetAtt:
        - ProviderStack
        - Outputs.KubeConfigPath
  WorkerRoleArn:
    Description: The provider's identity in the cluster.
    Value:
      Fn::GetAtt:
        - ProviderStack
        - Outputs.WorkerRoleArn
