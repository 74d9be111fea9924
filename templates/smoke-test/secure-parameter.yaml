AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube smoke test: whether CloudFormation lets an ssm-secure reference reach a custom resource"

Metadata:
  cfn-lint:
    config:
      ignore_checks: [E1027] # cfn-lint says that it does not, which is what this finds out

Parameters:
  ServiceToken:
    Type: String
  ClusterName:
    Type: String
  ParameterName:
    Type: String
    Description: A SecureString parameter.

Resources:
  Secret:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Namespace: default
      Manifest:
        apiVersion: v1
        kind: Secret
        stringData:
          value: !Sub "{{resolve:ssm-secure:${ParameterName}}}"
