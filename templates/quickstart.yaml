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
    Description: The workload's template, under QSS3KeyPrefix. It must take the parameters of templates/workload.yaml.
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
        ReadableObjectArns:
          Fn::Join:
            - ""
            - - "arn:"
              - Ref: AWS::Partition
              - ":s3:::"
              - Ref: QSS3BucketName
              - /
              - Ref: QSS3KeyPrefix
              - "*"
        KubeConfigPath:
          Ref: KubeConfigPath
        KubeConfigKmsKeyArn:
          Ref: KubeConfigKmsKeyArn
        KubeConfigKmsContext:
          Ref: KubeConfigKmsContext
        CreateAccessEntry:
          Ref: CreateAccessEntry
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
