AWSTemplateFormatVersion: "2010-09-09"
Description: A Helm release, and a ConfigMap that records the names of the release and its Service.

Metadata:
  cfn-kube:
    S3: [charts] # "cfn-kube try" packages these and serves them from its own S3

Parameters:
  HelmLambdaArn:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  KubeManifestLambdaArn:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  KubeConfigPath:
    Type: String
    Description: s3://bucket/key of the encrypted kubeconfig.
  KubeConfigKmsContext:
    Type: String
    Default: EKSQuickStart
  ChartBucket:
    Type: String
    Description: A bucket that the provider may read, holding the result of "helm package charts/hello".

Resources:
  Release:
    Type: Custom::HelmRelease
    Properties:
      ServiceToken: !Ref HelmLambdaArn
      KubeConfigPath: !Ref KubeConfigPath
      KubeConfigKmsContext: !Ref KubeConfigKmsContext
      Namespace: default
      Chart: !Sub s3://${ChartBucket}/hello-1.0.0.tgz
      Values:
        greeting: Hello from CloudFormation

  Config:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref KubeManifestLambdaArn
      KubeConfigPath: !Ref KubeConfigPath
      KubeConfigKmsContext: !Ref KubeConfigKmsContext
      Manifest:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          namespace: kube-system # with no name, it gets one that lasts as long as the resource
        data:
          release: !Ref Release
          service: !GetAtt Release.Service0

Outputs:
  ReleaseName:
    Value: !Ref Release
  ServiceName:
    Value: !GetAtt Release.Service0
  ConfigMapName:
    Value: !GetAtt Config.name
