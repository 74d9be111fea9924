AWSTemplateFormatVersion: "2010-09-09"
Description: "cfn-kube smoke test: a release, a secret reference, and a Job that checks it"

Parameters:
  ServiceToken:
    Type: String
  KubeConfigPath:
    Type: String
  ClusterName:
    Type: String
  Chart:
    Type: String
    Description: The URL of the hello chart's archive.
  SecretName:
    Type: String
    Description: A Secrets Manager secret that holds the text "open-sesame".
  Expected:
    Type: String
    Default: open-sesame
    Description: Anything else fails the Job, and so the deployment.
  SleepSeconds:
    Type: Number
    Default: 0
    Description: Over 900, the gateway must hand over to itself.

Resources:
  Release:
    Type: Custom::HelmRelease
    Properties:
      ServiceToken: !Ref ServiceToken
      KubeConfigPath: !Ref KubeConfigPath
      ClusterName: !Ref ClusterName
      Namespace: default
      Chart: !Ref Chart
      Patches:
        - Target: { Kind: Service }
          Patch: { metadata: { labels: { patched: "yes" } } }

  Check:
    Type: Custom::KubeManifest
    Properties:
      ServiceToken: !Ref ServiceToken
      ClusterName: !Ref ClusterName
      Namespace: default
      Recreate: true
      TimeoutMinutes: 25
      Manifest:
        - apiVersion: v1
          kind: Secret
          metadata:
            name: !Ref Release
          stringData:
            ACTUAL: !Sub "{{resolve:secretsmanager:${SecretName}}}"
        - apiVersion: batch/v1
          kind: Job
          metadata:
            generateName: cfn-kube-smoke-
          spec:
            backoffLimit: 0
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: check
                    image: busybox:1.37
                    command: [sh, -c, 'test "$ACTUAL" = "$EXPECTED" && sleep "$SLEEP"']
                    envFrom:
                      - secretRef:
                          name: !Ref Release
                    env:
                      - { name: EXPECTED, value: !Ref Expected }
                      - { name: SLEEP, value: !Ref SleepSeconds }

Outputs:
  ServiceName:
    Value: !GetAtt Release.Service0
  JobName:
    Value: !GetAtt Check.Job0
