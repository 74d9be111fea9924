# Generated from cdk/templates by "npm run generate". Do not edit.
AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube: an example workload, a Helm release and a ConfigMap"
Parameters:
  KubeConfigPath:
    Type: String
    Description: s3://bucket/key of the encrypted kubeconfig.
  KubeConfigKmsContext:
    Type: String
    Default: EKSQuickStart
  KubeClusterName:
    Type: String
    Description: Lets a Delete succeed once the cluster is gone.
  QSS3BucketName:
    Type: String
    Description: The bucket that holds the chart.
  QSS3KeyPrefix:
    Type: String
    Default: ""
    Description: What comes before charts/ in its key.
  KubeManifestLambdaArn:
    Type: String
    Description: The ServiceToken of Custom::KubeManifest.
  HelmLambdaArn:
    Type: String
    Description: The ServiceToken of Custom::HelmRelease.
Resources:
  ExampleRelease:
    Type: Custom::HelmRelease
    Properties:
      ServiceToken:
        Ref: HelmLambdaArn
      ServiceTimeout: "3600"
      Chart:
        Fn::Join:
          - ""
          - - s3://
            - Ref: QSS3BucketName
            - /
            - Ref: QSS3KeyPrefix
            - charts/hello.tgz
      Wait: true
      Namespace: default
      KubeConfigPath:
        Ref: KubeConfigPath
      KubeConfigKmsContext:
        Ref: KubeConfigKmsContext
      ClusterName:
        Ref: KubeClusterName
    UpdateReplacePolicy: Delete
    DeletionPolicy: Delete
  ExampleConfig:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken:
        Ref: KubeManifestLambdaArn
      ServiceTimeout: "1200"
      Manifest:
        Fn::Join:
          - ""
          - - '[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"default"},"data":{"release":"'
            - Ref: ExampleRelease
            - '","service":"'
            - Fn::GetAtt:
                - ExampleRelease
                - Service0
            - '"}}]'
      Wait: true
      KubeConfigPath:
        Ref: KubeConfigPath
      KubeConfigKmsContext:
        Ref: KubeConfigKmsContext
      ClusterName:
        Ref: KubeClusterName
    UpdateReplacePolicy: Delete
    DeletionPolicy: Delete
Outputs:
  ReleaseName:
    Value:
      Ref: ExampleRelease
  ConfigMapName:
    Value:
      Fn::GetAtt:
        - ExampleConfig
        - name
