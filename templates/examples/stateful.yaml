AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  What holds data and rarely changes. It publishes names as SSM parameters, which unlike exports do not tie it to
  the stacks that read them, such as stateless.yaml.

Parameters:
  KubeManifestLambdaArn:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  ClusterName:
    Type: String

Resources:
  Storage:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref KubeManifestLambdaArn
      ClusterName: !Ref ClusterName
      # OnDelete is Protect by default, so the claim and its namespace outlive even this stack.
      Manifest:
        - apiVersion: v1
          kind: Namespace
          metadata:
            name: shop
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata:
            name: uploads
            namespace: shop
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 1Gi

  NamespaceParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: /shop/namespace
      Type: String
      Value: !GetAtt Storage.Namespace0

  ClaimParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: /shop/uploads-claim
      Type: String
      Value: !GetAtt Storage.PersistentVolumeClaim0
