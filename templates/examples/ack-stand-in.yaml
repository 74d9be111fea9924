AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  For "cfn-kube try" only. It stands in for ACK's SQS controller with a CRD whose default status says that the
  queue is ready.

Parameters:
  KubeManifestLambdaArn:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  ClusterName:
    Type: String

Resources:
  QueueDefinition:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref KubeManifestLambdaArn
      ClusterName: !Ref ClusterName
      Manifest: !Sub |
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata:
          name: queues.sqs.services.k8s.aws
        spec:
          group: sqs.services.k8s.aws
          scope: Namespaced
          names: {kind: Queue, plural: queues}
          versions:
            - name: v1alpha1
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    spec:
                      type: object
                      properties:
                        queueName: {type: string}
                        visibilityTimeout: {type: string}
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      default:
                        ackResourceMetadata:
                          arn: arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:stand-in
                        conditions:
                          - {type: ACK.ResourceSynced, status: "True"}
