import { CfnOutput, Stack } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { HelmRelease, type IKubeProvider, KubeManifest } from './index.ts';

interface ExampleWorkloadProps {
  readonly chart: string;
  readonly helmProvider: IKubeProvider;
  readonly manifestProvider: IKubeProvider;
}

/** A Helm release, and a ConfigMap with a generated name that refers to it. */
export class ExampleWorkload extends Construct {
  constructor(scope: Construct, id: string, { chart, helmProvider, manifestProvider }: ExampleWorkloadProps) {
    super(scope, id);
    const release = new HelmRelease(this, 'Release', { provider: helmProvider, chart, namespace: 'default' });
    const data = { release: release.releaseName, service: release.attribute('Service0') };
    const config = new KubeManifest(this, 'Config', {
      provider: manifestProvider,
      manifest: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default' }, data },
    });
    new CfnOutput(Stack.of(this), 'ReleaseName', { value: release.releaseName });
    new CfnOutput(Stack.of(this), 'ConfigMapName', { value: config.objectName });
  }
}
