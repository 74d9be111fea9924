AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  An SQS queue made by AWS Controllers for Kubernetes (ACK). The stack waits until the controller has made it, and
  reads its ARN. The cluster needs ACK's SQS controller.

Metadata:
  cfn-kube:
    With: [ack-stand-in.yaml] # "cfn-kube try" runs no controller

Parameters:
  KubeManifestLambdaArn:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  ClusterName:
    Type: String

Resources:
  Queue:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref KubeManifestLambdaArn
      ClusterName: !Ref ClusterName
      Manifest:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: orders
          namespace: default
        spec:
          queueName: !Sub ${AWS::StackName}-orders
          visibilityTimeout: 60 # a string in this CRD, and it stays one
      # If the controller reports ACK.Terminal, the stack fails at once with its message.
      WaitFor:
        - For: condition=ACK.ResourceSynced
      Attributes:
        Arn:
          JsonPath: "{.status.ackResourceMetadata.arn}"

  QueueArnParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub /${AWS::StackName}/queue-arn
      Type: String
      Value: !GetAtt Queue.Arn

Outputs:
  QueueArn:
    Value: !GetAtt Queue.Arn
