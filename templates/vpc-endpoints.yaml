# Generated from cdk/templates by "npm run generate". Do not edit.
AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube: the VPC endpoints that the workers need in a network with no NAT"
Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
    Description: The cluster's VPC.
  VpcCidr:
    Type: String
    Description: The VPC's address range, which may use the endpoints.
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: At most one in each availability zone.
  RouteTableIds:
    Type: CommaDelimitedList
    Default: ""
    Description: "For S3: those of the workers' subnets."
  CreateS3:
    Type: String
    Default: "true"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the s3 endpoint. Say false if the VPC has one.
  CreateKms:
    Type: String
    Default: "true"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the kms endpoint. Say false if the VPC has one.
  CreateEks:
    Type: String
    Default: "true"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the eks endpoint. Say false if the VPC has one. The eks endpoint makes oidc.eks.<region>.amazonaws.com unresolvable in the whole VPC, unless there is an oidc-eks endpoint too. Nothing in it can then set up an OIDC provider or check a token against one.
  CreateSts:
    Type: String
    Default: "false"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the sts endpoint. Say false if the VPC has one.
  CreateSecretsManager:
    Type: String
    Default: "false"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the secretsmanager endpoint. Say false if the VPC has one.
  CreateSsm:
    Type: String
    Default: "false"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the ssm endpoint. Say false if the VPC has one.
  CreateEcrApi:
    Type: String
    Default: "false"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the ecr.api endpoint. Say false if the VPC has one.
  CreateEcrDocker:
    Type: String
    Default: "false"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the ecr.dkr endpoint. Say false if the VPC has one.
  CreateOidcEks:
    Type: String
    Default: "false"
    AllowedValues:
      - "true"
      - "false"
    Description: Whether to create the oidc-eks endpoint. Say false if the VPC has one.
Rules:
  S3NeedsRouteTables:
    RuleCondition:
      Fn::Equals:
        - Ref: CreateS3
        - "true"
    Assertions:
      - Assert:
          Fn::Not:
            - Fn::EachMemberEquals:
                - Ref: RouteTableIds
                - ""
        AssertDescription: Nothing can use an S3 endpoint with no route table. Set RouteTableIds, or CreateS3=false.
Conditions:
  EndpointInChina:
    Fn::Equals:
      - Ref: AWS::Partition
      - aws-cn
  EndpointInSovereignCloud:
    Fn::Equals:
      - Ref: AWS::Partition
      - aws-eusc
  ShouldCreateS3:
    Fn::Equals:
      - Ref: CreateS3
      - "true"
  ShouldCreateKms:
    Fn::Equals:
      - Ref: CreateKms
      - "true"
  ShouldCreateEks:
    Fn::Equals:
      - Ref: CreateEks
      - "true"
  ShouldCreateSts:
    Fn::Equals:
      - Ref: CreateSts
      - "true"
  ShouldCreateSecretsManager:
    Fn::Equals:
      - Ref: CreateSecretsManager
      - "true"
  ShouldCreateSsm:
    Fn::Equals:
      - Ref: CreateSsm
      - "true"
  ShouldCreateEcrApi:
    Fn::Equals:
      - Ref: CreateEcrApi
      - "true"
  ShouldCreateEcrDocker:
    Fn::Equals:
      - Ref: CreateEcrDocker
      - "true"
  ShouldCreateOidcEks:
    Fn::Equals:
      - Ref: CreateOidcEks
      - "true"
Resources:
  EndpointS3:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      RouteTableIds:
        Ref: RouteTableIds
      ServiceName:
        Fn::Join:
          - ""
          - - com.amazonaws.
            - Ref: AWS::Region
            - .s3
      VpcEndpointType: Gateway
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateS3
  EndpointSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: cfn-kube VPC endpoints
      SecurityGroupEgress:
        - CidrIp: 255.255.255.255/32
          Description: Disallow all traffic
          FromPort: 252
          IpProtocol: icmp
          ToPort: 86
      SecurityGroupIngress:
        - CidrIp:
            Ref: VpcCidr
          Description: HTTPS from the VPC
          FromPort: 443
          IpProtocol: tcp
          ToPort: 443
      VpcId:
        Ref: VpcId
  EndpointKms:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::Join:
          - ""
          - - com.amazonaws.
            - Ref: AWS::Region
            - .kms
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateKms
  EndpointEks:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::If:
          - EndpointInChina
          - Fn::Join:
              - ""
              - - cn.com.amazonaws.
                - Ref: AWS::Region
                - .eks
          - Fn::Join:
              - ""
              - - com.amazonaws.
                - Ref: AWS::Region
                - .eks
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateEks
  EndpointSts:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::If:
          - EndpointInChina
          - Fn::Join:
              - ""
              - - cn.com.amazonaws.
                - Ref: AWS::Region
                - .sts
          - Fn::Join:
              - ""
              - - com.amazonaws.
                - Ref: AWS::Region
                - .sts
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateSts
  EndpointSecretsManager:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::Join:
          - ""
          - - com.amazonaws.
            - Ref: AWS::Region
            - .secretsmanager
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateSecretsManager
  EndpointSsm:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::Join:
          - ""
          - - com.amazonaws.
            - Ref: AWS::Region
            - .ssm
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateSsm
  EndpointEcrApi:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::If:
          - EndpointInSovereignCloud
          - Fn::Join:
              - ""
              - - eu.amazonaws.
                - Ref: AWS::Region
                - .ecr.api
          - Fn::If:
              - EndpointInChina
              - Fn::Join:
                  - ""
                  - - cn.com.amazonaws.
                    - Ref: AWS::Region
                    - .ecr.api
              - Fn::Join:
                  - ""
                  - - com.amazonaws.
                    - Ref: AWS::Region
                    - .ecr.api
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateEcrApi
  EndpointEcrDocker:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::If:
          - EndpointInSovereignCloud
          - Fn::Join:
              - ""
              - - eu.amazonaws.
                - Ref: AWS::Region
                - .ecr.dkr
          - Fn::If:
              - EndpointInChina
              - Fn::Join:
                  - ""
                  - - cn.com.amazonaws.
                    - Ref: AWS::Region
                    - .ecr.dkr
              - Fn::Join:
                  - ""
                  - - com.amazonaws.
                    - Ref: AWS::Region
                    - .ecr.dkr
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateEcrDocker
  EndpointOidcEks:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      PrivateDnsEnabled: true
      SecurityGroupIds:
        - Fn::GetAtt:
            - EndpointSecurityGroup
            - GroupId
      ServiceName:
        Fn::Join:
          - ""
          - - com.amazonaws.
            - Ref: AWS::Region
            - .oidc-eks
      SubnetIds:
        Ref: SubnetIds
      VpcEndpointType: Interface
      VpcId:
        Ref: VpcId
    Condition: ShouldCreateOidcEks
