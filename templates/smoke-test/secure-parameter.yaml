AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube smoke test: that CloudFormation lets our own references through, and that they are resolved"

Parameters:
  ServiceToken:
    Type: String
  ClusterName:
    Type: String
  ParameterName:
    Type: String
    Description: A SecureString parameter that holds the text "open-sesame".
  SecretName:
    Type: String
    Description: A Secrets Manager secret that holds the same.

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
          parameter: !Sub "{{cfn-kube:ssm-secure:${ParameterName}}}"
        data:
          secret:
            Fn::Base64: !Sub "{{cfn-kube:secretsmanager:${SecretName}}}"
      # The base64 of "open-sesame".
      WaitFor:
        - For: jsonpath={.data.parameter}=b3Blbi1zZXNhbWU=
        - For: jsonpath={.data.secret}=b3Blbi1zZXNhbWU=
      TimeoutMinutes: 2
