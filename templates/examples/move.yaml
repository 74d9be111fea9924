AWSTemplateFormatVersion: "2010-09-09"
Description: A load balancer and a ConfigMap in one resource. move-v2.yaml moves the load balancer to a resource of its own.

Parameters:
  ServiceToken:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  ClusterName:
    Type: String

Resources:
  App:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Namespace: default
      Manifest:
        - apiVersion: v1
          kind: ConfigMap
          metadata: { name: shop }
          data: { greeting: Hello }
        - apiVersion: v1
          kind: Service
          metadata: { name: shop }
          spec:
            type: LoadBalancer
            selector: { app: shop }
            ports: [{ port: 80 }]
      Attributes:
        ServiceUid: { Object: Service/shop, JsonPath: "{.metadata.uid}" }

Outputs:
  ServiceUid:
    Value: !GetAtt App.ServiceUid
