import { type Json, stringsIn } from '../../lambdas/contract/json.ts';
import type { Workload } from './conversion.ts';
import { writeYaml, yamlDocument } from './write-yaml.ts';

export const SERVICE_TOKEN = { Type: 'String', Description: "The ServiceToken output of cfn-kube's provider stack." };
export const TEMPLATE_PARAMETERS = ['ServiceToken', 'ClusterName', 'ManifestUrl'];

export function toTemplate({ name, namespace, source }: Workload): string {
  const isInline = 'objects' in source;
  const manifest = isInline ? (source.text ?? source.objects) : undefined;
  const urlParameter = { Type: 'String', Description: 'The s3:// or https:// URL of the manifest.' };
  const template = {
    AWSTemplateFormatVersion: '2010-09-09',
    Description: `The Kubernetes objects of ${name}.`,
    Parameters: {
      ServiceToken: SERVICE_TOKEN,
      ClusterName: { Type: 'String', Description: 'The name of the EKS cluster.' },
      ManifestUrl: isInline ? undefined : { ...urlParameter, Default: source.url },
    },
    Resources: {
      [name]: {
        Type: 'Custom::KubeManifest',
        // cfn-lint takes a shell's ${NAME} for a forgotten Fn::Sub.
        Metadata: holdsVariable(manifest) ? { 'cfn-lint': { config: { ignore_checks: ['E1029'] } } } : undefined,
        Properties: {
          ServiceToken: { Ref: 'ServiceToken' },
          ClusterName: { Ref: 'ClusterName' },
          Namespace: namespace,
          ...(isInline ? { Manifest: manifest } : { Url: { Ref: 'ManifestUrl' }, Sha256: source.sha256 }),
        },
      },
    },
  };
  return writeYaml(yamlDocument(template));
}

function holdsVariable(manifest: Json | undefined): boolean {
  return [...stringsIn(manifest)].some((text) => text.includes('${'));
}
