import type { App } from 'aws-cdk-lib';
import { ExampleWorkload } from '../example-workload.ts';
import { type IKubeProvider, KubeProvider } from '../index.ts';
import { PlainStack } from './plain-stack.ts';

/** The stack that the Quick Start style parent nests by default. */
export class WorkloadStack extends PlainStack {
  constructor(app: App) {
    super(app, 'workload', 'cfn-kube: an example workload, a Helm release and a ConfigMap');
    const connection = {
      kubeConfigPath: this.text('KubeConfigPath', { description: 's3://bucket/key of the encrypted kubeconfig.' }),
      kubeConfigKmsContext: this.text('KubeConfigKmsContext', { default: 'EKSQuickStart' }),
      clusterName: this.text('KubeClusterName', { description: 'Lets a Delete succeed once the cluster is gone.' }),
    };
    const providerAt = (name: string, type: string): IKubeProvider => {
      const serviceToken = this.text(name, { description: `The ServiceToken of ${type}.` });
      return KubeProvider.fromKubeProviderAttributes(this, `${name}Provider`, { serviceToken, ...connection });
    };
    const bucket = this.text('QSS3BucketName', { description: 'The bucket that holds the chart.' });
    const prefix = this.text('QSS3KeyPrefix', { description: 'What comes before charts/ in its key.', default: '' });
    new ExampleWorkload(this, 'Example', {
      chart: `s3://${bucket}/${prefix}charts/hello.tgz`,
      manifestProvider: providerAt('KubeManifestLambdaArn', 'Custom::KubeManifest'),
      helmProvider: providerAt('HelmLambdaArn', 'Custom::HelmRelease'),
    });
  }
}
