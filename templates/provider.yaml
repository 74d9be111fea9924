# Generated from cdk/templates by "npm run generate". Do not edit.
AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube: the functions behind Custom::KubeManifest and Custom::HelmRelease"
Metadata:
  cfn-lint:
    config:
      ignore_checks:
        - W1030
Parameters:
  ClusterName:
    Type: String
    AllowedPattern: "[0-9A-Za-z][A-Za-z0-9_-]{0,99}"
    ConstraintDescription: must be the cluster's name, not its ARN
    Description: The name of an existing EKS cluster in this account and region.
  VpcId:
    Type: AWS::EC2::VPC::Id
    Description: The cluster's VPC.
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Private subnets that reach the cluster's API, and AWS through NAT or VPC endpoints.
  ControlPlaneSecurityGroup:
    Type: String
    Default: ""
    AllowedPattern: (sg-[0-9a-f]+)?
    ConstraintDescription: must be empty or a security group's id
    Description: "The group that gets a rule admitting the workers. Default: the cluster's own; none with KubeConfigPath."
  CodeBucket:
    Type: String
    Description: The bucket, in this region, that "cfn-kube publish" filled.
  CodeKeyPrefix:
    Type: String
    AllowedPattern: ([^/].*/)?
    ConstraintDescription: must be empty or end with a slash, and not start with one
    Description: The prefix that it printed. A new one upgrades.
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
  WorkerMemorySize:
    Type: Number
    Default: 1024
    Description: The memory of each worker, in MB. The stated limits need the default.
    MaxValue: 10240
    MinValue: 512
  CreateAccessEntry:
    Type: String
    Default: "true"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to give the workers an EKS access entry. If false, let WorkerRoleArn into the cluster yourself.
  ReadableObjectArns:
    Type: CommaDelimitedList
    Default: ""
    Description: ARNs of S3 objects with charts, manifests or values. Separate them with commas; * is allowed.
  ReadableSecretArns:
    Type: CommaDelimitedList
    Default: ""
    Description: ARNs of Secrets Manager secrets. Separate them with commas; * is allowed.
  ReadableParameterArns:
    Type: CommaDelimitedList
    Default: ""
    Description: ARNs of SSM parameters. Separate them with commas; * is allowed.
  DecryptionKeyArns:
    Type: CommaDelimitedList
    Default: ""
    Description: ARNs of KMS keys that encrypt those objects, secrets or parameters. Separate them with commas; * is allowed.
  ChartRepositoryArns:
    Type: CommaDelimitedList
    Default: ""
    Description: ARNs of ECR repositories with charts. Separate them with commas; * is allowed.
  AssumableRoleArns:
    Type: CommaDelimitedList
    Default: ""
    Description: ARNs of roles for RoleArn, or for a kubeconfig that names one. Separate them with commas; * is allowed.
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
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: (arn:[a-z-]+:iam::([0-9]{12}|aws):policy/.+)?
    ConstraintDescription: must be empty or a managed policy's ARN
    Description: The ARN of a managed policy, as the permissions boundary of every role.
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
Conditions:
  WritesKubeConfig:
    Fn::Equals:
      - Ref: KubeConfigPath
      - ""
  HasControlPlaneGroup:
    Fn::Not:
      - Fn::Equals:
          - Ref: ControlPlaneSecurityGroup
          - ""
  KnowsControlPlaneGroup:
    Fn::Or:
      - Condition: HasControlPlaneGroup
      - Condition: WritesKubeConfig
  ShouldCreateAccessEntry:
    Fn::Equals:
      - Ref: CreateAccessEntry
      - "true"
  HasReadableObjectArns:
    Fn::Not:
      - Fn::Equals:
          - Fn::Join:
              - ""
              - Ref: ReadableObjectArns
          - ""
  HasReadableSecretArns:
    Fn::Not:
      - Fn::Equals:
          - Fn::Join:
              - ""
              - Ref: ReadableSecretArns
          - ""
  HasReadableParameterArns:
    Fn::Not:
      - Fn::Equals:
          - Fn::Join:
              - ""
              - Ref: ReadableParameterArns
          - ""
  HasDecryptionKeyArns:
    Fn::Not:
      - Fn::Equals:
          - Fn::Join:
              - ""
              - Ref: DecryptionKeyArns
          - ""
  HasChartRepositoryArns:
    Fn::Not:
      - Fn::Equals:
          - Fn::Join:
              - ""
              - Ref: ChartRepositoryArns
          - ""
  HasAssumableRoleArns:
    Fn::Not:
      - Fn::Equals:
          - Fn::Join:
              - ""
              - Ref: AssumableRoleArns
          - ""
  HasProxy:
    Fn::Not:
      - Fn::Equals:
          - Ref: HttpsProxy
          - ""
  HasPermissionsBoundary:
    Fn::Not:
      - Fn::Equals:
          - Ref: PermissionsBoundary
          - ""
Resources:
  HelpersRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - Action: sts:AssumeRole
            Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
        Version: "2012-10-17"
      PermissionsBoundary:
        Fn::If:
          - HasPermissionsBoundary
          - Ref: PermissionsBoundary
          - Ref: AWS::NoValue
  HelpersRoleDefaultPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action:
              - logs:CreateLogStream
              - logs:PutLogEvents
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - HelpersLogs
                - Arn
          - Action:
              - cloudformation:DescribeStacks
              - cloudformation:ListStackResources
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":cloudformation:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :stack/*
        Version: "2012-10-17"
      PolicyName: HelpersRoleDefaultPolicy
      Roles:
        - Ref: HelpersRole
  HelpersLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays:
        Ref: LogRetentionDays
    UpdateReplacePolicy: Retain
    DeletionPolicy: Retain
  HelpersFunction:
    Type: AWS::Lambda::Function
    Properties:
      Architectures:
        - x86_64
      Code:
        S3Bucket:
          Ref: CodeBucket
        S3Key:
          Fn::Join:
            - ""
            - - Ref: CodeKeyPrefix
              - functions/helpers.zip
      Description: "cfn-kube: writes kubeconfigs and cleans up"
      Handler: index.handler
      LoggingConfig:
        LogGroup:
          Ref: HelpersLogs
      MemorySize: 512
      Role:
        Fn::GetAtt:
          - HelpersRole
          - Arn
      Runtime: nodejs24.x
      Timeout: 900
    DependsOn:
      - HelpersRoleDefaultPolicy
  HelpersFunctionEventInvokeConfig:
    Type: AWS::Lambda::EventInvokeConfig
    Properties:
      FunctionName:
        Ref: HelpersFunction
      MaximumEventAgeInSeconds: 1800
      MaximumRetryAttempts: 1
      Qualifier: $LATEST
  HelpersHandOver:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: lambda:InvokeFunction
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - HelpersFunction
                - Arn
        Version: "2012-10-17"
      PolicyName: HelpersHandOver
      Roles:
        - Ref: HelpersRole
  KubeConfigKey:
    Type: AWS::KMS::Key
    Properties:
      Description: "cfn-kube: encrypts the kubeconfig"
      EnableKeyRotation: true
      KeyPolicy:
        Statement:
          - Action: kms:*
            Effect: Allow
            Principal:
              AWS:
                Fn::Join:
                  - ""
                  - - "arn:"
                    - Ref: AWS::Partition
                    - ":iam::"
                    - Ref: AWS::AccountId
                    - :root
            Resource: "*"
        Version: "2012-10-17"
      PendingWindowInDays: 7
    UpdateReplacePolicy: Delete
    DeletionPolicy: Delete
    Condition: WritesKubeConfig
  KubeConfigBucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault:
              SSEAlgorithm: AES256
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
    UpdateReplacePolicy: Delete
    DeletionPolicy: Delete
    Condition: WritesKubeConfig
  KubeConfigBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket:
        Ref: KubeConfigBucket
      PolicyDocument:
        Statement:
          - Action: s3:*
            Condition:
              Bool:
                aws:SecureTransport: "false"
            Effect: Deny
            Principal:
              AWS: "*"
            Resource:
              - Fn::GetAtt:
                  - KubeConfigBucket
                  - Arn
              - Fn::Join:
                  - ""
                  - - Fn::GetAtt:
                        - KubeConfigBucket
                        - Arn
                    - /*
        Version: "2012-10-17"
    Condition: WritesKubeConfig
  KubeConfigFilePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: eks:DescribeCluster
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":eks:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :cluster/
                  - Ref: ClusterName
          - Action: kms:Encrypt
            Condition:
              StringEquals:
                kms:EncryptionContext:QSContext:
                  Ref: KubeConfigKmsContext
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - KubeConfigKey
                - Arn
          - Action:
              - s3:GetObject
              - s3:PutObject
              - s3:DeleteObject
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - Fn::GetAtt:
                      - KubeConfigBucket
                      - Arn
                  - /kubeconfig.enc
          - Action: s3:ListBucket
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - KubeConfigBucket
                - Arn
        Version: "2012-10-17"
      PolicyName: KubeConfigFilePolicy
      Roles:
        - Ref: HelpersRole
    Condition: WritesKubeConfig
  KubeConfigFile:
    Type: Custom::KubeConfig
    Properties:
      ServiceToken:
        Fn::GetAtt:
          - HelpersFunction
          - Arn
      ClusterName:
        Ref: ClusterName
      KmsKeyArn:
        Fn::GetAtt:
          - KubeConfigKey
          - Arn
      S3BucketName:
        Ref: KubeConfigBucket
      S3Key: kubeconfig.enc
      EncryptionContext:
        Ref: KubeConfigKmsContext
    DependsOn:
      - HelpersFunctionEventInvokeConfig
      - HelpersHandOver
      - HelpersLogs
      - HelpersRoleDefaultPolicy
      - HelpersRole
      - KubeConfigFilePolicy
    UpdateReplacePolicy: Delete
    DeletionPolicy: Delete
    Condition: WritesKubeConfig
  WorkersRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - Action: sts:AssumeRole
            Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
        Version: "2012-10-17"
      PermissionsBoundary:
        Fn::If:
          - HasPermissionsBoundary
          - Ref: PermissionsBoundary
          - Ref: AWS::NoValue
      Policies:
        - PolicyDocument:
            Statement:
              - Action:
                  - ec2:CreateNetworkInterface
                  - ec2:DescribeNetworkInterfaces
                  - ec2:DescribeSubnets
                  - ec2:DeleteNetworkInterface
                  - ec2:AssignPrivateIpAddresses
                  - ec2:UnassignPrivateIpAddresses
                Effect: Allow
                Resource: "*"
              - Action:
                  - ec2:CreateNetworkInterface
                  - ec2:DescribeNetworkInterfaces
                  - ec2:DescribeSubnets
                  - ec2:DeleteNetworkInterface
                  - ec2:AssignPrivateIpAddresses
                  - ec2:UnassignPrivateIpAddresses
                Condition:
                  ArnLike:
                    lambda:SourceFunctionArn:
                      Fn::Join:
                        - ""
                        - - "arn:"
                          - Ref: AWS::Partition
                          - :lambda:*:*:function:*
                Effect: Deny
                Resource: "*"
            Version: "2012-10-17"
          PolicyName: NetworkInterfaces
  WorkersRoleDefaultPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action:
              - logs:CreateLogStream
              - logs:PutLogEvents
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - WorkersManifestLogs
                - Arn
          - Action:
              - logs:CreateLogStream
              - logs:PutLogEvents
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - WorkersHelmLogs
                - Arn
          - Action: s3:GetObject
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":s3:::"
                  - Fn::Select:
                      - 1
                      - Fn::Split:
                          - s3://
                          - Fn::If:
                              - WritesKubeConfig
                              - Fn::Join:
                                  - ""
                                  - - s3://
                                    - Ref: KubeConfigBucket
                                    - /kubeconfig.enc
                              - Ref: KubeConfigPath
          - Action: kms:Decrypt
            Condition:
              StringEquals:
                kms:EncryptionContext:QSContext:
                  Ref: KubeConfigKmsContext
            Effect: Allow
            Resource:
              Fn::If:
                - WritesKubeConfig
                - Fn::GetAtt:
                    - KubeConfigKey
                    - Arn
                - Ref: KubeConfigKmsKeyArn
          - Action: eks:DescribeCluster
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":eks:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :cluster/
                  - Ref: ClusterName
          - Action:
              - ecr-public:GetAuthorizationToken
              - sts:GetServiceBearerToken
            Effect: Allow
            Resource: "*"
        Version: "2012-10-17"
      PolicyName: WorkersRoleDefaultPolicy
      Roles:
        - Ref: WorkersRole
  WorkersSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: cfn-kube workers
      SecurityGroupEgress:
        - CidrIp: 0.0.0.0/0
          Description: Allow all outbound traffic by default
          IpProtocol: "-1"
      VpcId:
        Ref: VpcId
  WorkersCleanupPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: ec2:DescribeNetworkInterfaces
            Effect: Allow
            Resource: "*"
          - Action: ec2:DeleteNetworkInterface
            Condition:
              ArnLike:
                ec2:Vpc:
                  Fn::Join:
                    - ""
                    - - "arn:"
                      - Ref: AWS::Partition
                      - ":ec2:"
                      - Ref: AWS::Region
                      - :*:vpc/
                      - Ref: VpcId
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":ec2:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :network-interface/*
          - Action: lambda:GetFunctionConfiguration
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":lambda:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - ":function:"
                  - Ref: AWS::StackName
                  - -*
        Version: "2012-10-17"
      PolicyName: WorkersCleanupPolicy
      Roles:
        - Ref: HelpersRole
  WorkersCleanup:
    Type: Custom::LambdaCleanup
    Properties:
      ServiceToken:
        Fn::GetAtt:
          - HelpersFunction
          - Arn
      SecurityGroupIds:
        - Fn::GetAtt:
            - WorkersSecurityGroup
            - GroupId
    DependsOn:
      - HelpersFunctionEventInvokeConfig
      - HelpersHandOver
      - HelpersLogs
      - HelpersRoleDefaultPolicy
      - HelpersRole
      - WorkersCleanupPolicy
      - WorkersRole
    UpdateReplacePolicy: Delete
    DeletionPolicy: Delete
  WorkersManifestLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays:
        Ref: LogRetentionDays
    UpdateReplacePolicy: Retain
    DeletionPolicy: Retain
  WorkersManifestFunction:
    Type: AWS::Lambda::Function
    Properties:
      Architectures:
        - x86_64
      Code:
        S3Bucket:
          Ref: CodeBucket
        S3Key:
          Fn::Join:
            - ""
            - - Ref: CodeKeyPrefix
              - functions/manifest.zip
      Description: "cfn-kube: applies, reads and patches Kubernetes objects"
      Environment:
        Fn::If:
          - HasProxy
          - Variables:
              HTTPS_PROXY:
                Ref: HttpsProxy
              HTTP_PROXY:
                Ref: HttpsProxy
              NO_PROXY:
                Ref: NoProxy
          - Ref: AWS::NoValue
      Handler: index.handler
      LoggingConfig:
        LogGroup:
          Ref: WorkersManifestLogs
      MemorySize:
        Ref: WorkerMemorySize
      Role:
        Fn::GetAtt:
          - WorkersRole
          - Arn
      Runtime: nodejs24.x
      Timeout: 900
      VpcConfig:
        SecurityGroupIds:
          - Fn::GetAtt:
              - WorkersSecurityGroup
              - GroupId
        SubnetIds:
          Ref: SubnetIds
    DependsOn:
      - WorkersCleanupPolicy
      - WorkersCleanup
      - WorkersRoleDefaultPolicy
  WorkersHelmLayer:
    Type: AWS::Lambda::LayerVersion
    Properties:
      Content:
        S3Bucket:
          Ref: CodeBucket
        S3Key:
          Fn::Join:
            - ""
            - - Ref: CodeKeyPrefix
              - layers/helm.zip
      Description: "cfn-kube: the Helm binary"
      LicenseInfo: Apache-2.0
  WorkersHelmLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays:
        Ref: LogRetentionDays
    UpdateReplacePolicy: Retain
    DeletionPolicy: Retain
  WorkersHelmFunction:
    Type: AWS::Lambda::Function
    Properties:
      Architectures:
        - x86_64
      Code:
        S3Bucket:
          Ref: CodeBucket
        S3Key:
          Fn::Join:
            - ""
            - - Ref: CodeKeyPrefix
              - functions/helm.zip
      Description: "cfn-kube: runs Helm"
      Environment:
        Fn::If:
          - HasProxy
          - Variables:
              HTTPS_PROXY:
                Ref: HttpsProxy
              HTTP_PROXY:
                Ref: HttpsProxy
              NO_PROXY:
                Ref: NoProxy
          - Ref: AWS::NoValue
      Handler: index.handler
      Layers:
        - Ref: WorkersHelmLayer
      LoggingConfig:
        LogGroup:
          Ref: WorkersHelmLogs
      MemorySize:
        Ref: WorkerMemorySize
      Role:
        Fn::GetAtt:
          - WorkersRole
          - Arn
      Runtime: nodejs24.x
      Timeout: 900
      VpcConfig:
        SecurityGroupIds:
          - Fn::GetAtt:
              - WorkersSecurityGroup
              - GroupId
        SubnetIds:
          Ref: SubnetIds
    DependsOn:
      - WorkersCleanupPolicy
      - WorkersCleanup
      - WorkersRoleDefaultPolicy
  GatewayRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - Action: sts:AssumeRole
            Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
        Version: "2012-10-17"
      PermissionsBoundary:
        Fn::If:
          - HasPermissionsBoundary
          - Ref: PermissionsBoundary
          - Ref: AWS::NoValue
  GatewayRoleDefaultPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: lambda:InvokeFunction
            Effect: Allow
            Resource:
              - Fn::GetAtt:
                  - WorkersManifestFunction
                  - Arn
              - Fn::GetAtt:
                  - WorkersHelmFunction
                  - Arn
              - Fn::GetAtt:
                  - HelpersFunction
                  - Arn
          - Action:
              - logs:CreateLogStream
              - logs:PutLogEvents
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - GatewayLogs
                - Arn
          - Action: cloudformation:DescribeStacks
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":cloudformation:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :stack/*
        Version: "2012-10-17"
      PolicyName: GatewayRoleDefaultPolicy
      Roles:
        - Ref: GatewayRole
  GatewayLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays:
        Ref: LogRetentionDays
    UpdateReplacePolicy: Retain
    DeletionPolicy: Retain
  GatewayFunction:
    Type: AWS::Lambda::Function
    Properties:
      Architectures:
        - x86_64
      Code:
        S3Bucket:
          Ref: CodeBucket
        S3Key:
          Fn::Join:
            - ""
            - - Ref: CodeKeyPrefix
              - functions/gateway.zip
      Description: "cfn-kube: takes requests from CloudFormation and answers them"
      Environment:
        Variables:
          MANIFEST_FUNCTION:
            Ref: WorkersManifestFunction
          HELM_FUNCTION:
            Ref: WorkersHelmFunction
      Handler: index.handler
      LoggingConfig:
        LogGroup:
          Ref: GatewayLogs
      MemorySize: 512
      Role:
        Fn::GetAtt:
          - GatewayRole
          - Arn
      Runtime: nodejs24.x
      Timeout: 900
    DependsOn:
      - GatewayRoleDefaultPolicy
  GatewayFunctionEventInvokeConfig:
    Type: AWS::Lambda::EventInvokeConfig
    Properties:
      DestinationConfig:
        OnFailure:
          Destination:
            Fn::GetAtt:
              - HelpersFunction
              - Arn
      FunctionName:
        Ref: GatewayFunction
      MaximumEventAgeInSeconds: 1800
      MaximumRetryAttempts: 1
      Qualifier: $LATEST
  GatewayHandOver:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: lambda:InvokeFunction
            Effect: Allow
            Resource:
              Fn::GetAtt:
                - GatewayFunction
                - Arn
        Version: "2012-10-17"
      PolicyName: GatewayHandOver
      Roles:
        - Ref: GatewayRole
  PlanAlias:
    Type: AWS::Lambda::Alias
    Properties:
      Description: "cfn-kube: serves only diff, drift and status, and reveals no Secret"
      FunctionName:
        Ref: GatewayFunction
      FunctionVersion: $LATEST
      Name: plan
  AccessEntry:
    Type: AWS::EKS::AccessEntry
    Properties:
      AccessPolicies:
        - AccessScope:
            Type: cluster
          PolicyArn:
            Fn::Join:
              - ""
              - - "arn:"
                - Ref: AWS::Partition
                - :eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
      ClusterName:
        Ref: ClusterName
      PrincipalArn:
        Fn::GetAtt:
          - WorkersRole
          - Arn
    Condition: ShouldCreateAccessEntry
  ControlPlaneIngress:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      Description: cfn-kube workers to the Kubernetes API
      FromPort: 443
      GroupId:
        Fn::If:
          - HasControlPlaneGroup
          - Ref: ControlPlaneSecurityGroup
          - Fn::GetAtt:
              - KubeConfigFile
              - ClusterSecurityGroupId
      IpProtocol: tcp
      SourceSecurityGroupId:
        Fn::GetAtt:
          - WorkersSecurityGroup
          - GroupId
      ToPort: 443
    Condition: KnowsControlPlaneGroup
  ReadableObjectPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: s3:GetObject
            Effect: Allow
            Resource:
              Ref: ReadableObjectArns
        Version: "2012-10-17"
      PolicyName: ReadableObjectPolicy
      Roles:
        - Ref: WorkersRole
    Condition: HasReadableObjectArns
  ReadableSecretPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: secretsmanager:GetSecretValue
            Effect: Allow
            Resource:
              Ref: ReadableSecretArns
        Version: "2012-10-17"
      PolicyName: ReadableSecretPolicy
      Roles:
        - Ref: WorkersRole
    Condition: HasReadableSecretArns
  ReadableParameterPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: ssm:GetParameter
            Effect: Allow
            Resource:
              Ref: ReadableParameterArns
        Version: "2012-10-17"
      PolicyName: ReadableParameterPolicy
      Roles:
        - Ref: WorkersRole
    Condition: HasReadableParameterArns
  DecryptionKeyPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: kms:Decrypt
            Effect: Allow
            Resource:
              Ref: DecryptionKeyArns
        Version: "2012-10-17"
      PolicyName: DecryptionKeyPolicy
      Roles:
        - Ref: WorkersRole
    Condition: HasDecryptionKeyArns
  ChartRepositoryPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action:
              - ecr:BatchGetImage
              - ecr:GetDownloadUrlForLayer
              - ecr:BatchCheckLayerAvailability
              - ecr:ListImages
            Effect: Allow
            Resource:
              Ref: ChartRepositoryArns
          - Action: ecr:GetAuthorizationToken
            Effect: Allow
            Resource: "*"
        Version: "2012-10-17"
      PolicyName: ChartRepositoryPolicy
      Roles:
        - Ref: WorkersRole
    Condition: HasChartRepositoryArns
  AssumableRolePolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyDocument:
        Statement:
          - Action: sts:AssumeRole
            Effect: Allow
            Resource:
              Ref: AssumableRoleArns
        Version: "2012-10-17"
      PolicyName: AssumableRolePolicy
      Roles:
        - Ref: WorkersRole
    Condition: HasAssumableRoleArns
  PlanPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: "cfn-kube: diff, drift and status with --read-only"
      Path: /
      PolicyDocument:
        Statement:
          - Action: lambda:InvokeFunction
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - Fn::GetAtt:
                      - GatewayFunction
                      - Arn
                  - :plan
          - Action:
              - cloudformation:DescribeStacks
              - cloudformation:GetTemplate
              - cloudformation:ListStackResources
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":cloudformation:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :stack/*
          - Action: cloudformation:ListExports
            Effect: Allow
            Resource: "*"
          - Action: ssm:GetParameter
            Effect: Allow
            Resource:
              Fn::Join:
                - ""
                - - "arn:"
                  - Ref: AWS::Partition
                  - ":ssm:"
                  - Ref: AWS::Region
                  - ":"
                  - Ref: AWS::AccountId
                  - :parameter/cdk-bootstrap/*
        Version: "2012-10-17"
Outputs:
  ServiceToken:
    Description: For every Kubernetes type.
    Value:
      Fn::GetAtt:
        - GatewayFunction
        - Arn
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -ServiceToken
  KubeConfigPath:
    Description: The encrypted kubeconfig.
    Value:
      Fn::If:
        - WritesKubeConfig
        - Fn::Join:
            - ""
            - - s3://
              - Ref: KubeConfigBucket
              - /kubeconfig.enc
        - Ref: KubeConfigPath
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -KubeConfigPath
  KubeConfigKmsContext:
    Description: Its encryption context.
    Value:
      Ref: KubeConfigKmsContext
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -KubeConfigKmsContext
  WorkerRoleArn:
    Description: The provider's identity in the cluster.
    Value:
      Fn::GetAtt:
        - WorkersRole
        - Arn
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -WorkerRoleArn
  WorkerRoleName:
    Description: Attach policies to it for what the workers may read.
    Value:
      Ref: WorkersRole
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -WorkerRoleName
  WorkerSecurityGroupId:
    Description: The workers' security group.
    Value:
      Fn::GetAtt:
        - WorkersSecurityGroup
        - GroupId
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -WorkerSecurityGroupId
  PlanPolicyArn:
    Description: Attach it to a role that runs diff, drift or status with --read-only.
    Value:
      Ref: PlanPolicy
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -PlanPolicyArn
  HelpersServiceToken:
    Description: For the helper types.
    Value:
      Fn::GetAtt:
        - HelpersFunction
        - Arn
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -HelpersServiceToken
  HelpersRoleName:
    Description: Attach policies to it for the helper types you use.
    Value:
      Ref: HelpersRole
    Export:
      Name:
        Fn::Join:
          - ""
          - - Ref: AWS::StackName
            - -HelpersRoleName
