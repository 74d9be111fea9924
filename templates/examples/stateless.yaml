AWSTemplateFormatVersion: "2010-09-09"
Description: What can be deleted and made again at any time. It finds its volume through the SSM parameters of stateful.yaml.

Metadata:
  cfn-kube:
    With: [stateful.yaml] # "cfn-kube try" creates this stack first, and deletes it last

Parameters:
  KubeManifestLambdaArn:
    Type: String
    Description: The ServiceToken output of cfn-kube's provider stack.
  ClusterName:
    Type: String
  Namespace:
    Type: AWS::SSM::Parameter::Value<String>
    Default: /shop/namespace
  Claim:
    Type: AWS::SSM::Parameter::Value<String>
    Default: /shop/uploads-claim

Resources:
  Web:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref KubeManifestLambdaArn
      ClusterName: !Ref ClusterName
      Namespace: !Ref Namespace
      Wait: true
      Manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: web
        spec:
          strategy:
            type: Recreate # the volume attaches to one node at a time
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - name: web
                  image: public.ecr.aws/nginx/nginx:1.27
                  volumeMounts:
                    - {name: uploads, mountPath: /usr/share/nginx/html}
              volumes:
                - name: uploads
                  persistentVolumeClaim:
                    claimName: !Ref Claim

Outputs:
  Deployment:
    Value: !Ref Web
