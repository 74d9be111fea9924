AWSTemplateFormatVersion: "2010-09-09"
Description: The next version of move.yaml. The load balancer has moved to Edge, and keeps its UID and so its address.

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
          data: { greeting: Hello again }

  Edge:
    Type: Custom::KubeManifest
    DependsOn: App # so App has dropped the Service before Edge asks for it
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Namespace: default
      Manifest:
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
    Value: !GetAtt Edge.ServiceUid
