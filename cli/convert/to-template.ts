import { type JsonObject, stringsIn } from '../../lambdas/contract/json.ts';
import { describeChartUrl, type Manifest, type Release, type Workload } from './conversion.ts';
import { exactYaml } from './manifest-form.ts';
import { writeYaml, yamlDocument } from './write-yaml.ts';

export const SERVICE_TOKEN = { Type: 'String', Description: "The ServiceToken output of cfn-kube's provider stack." };
export const TEMPLATE_PARAMETERS = ['ServiceToken', 'ClusterName', 'ManifestUrl'];

export function toTemplate({ name, namespace, adopt, manifests, releases }: Workload): string {
  const parameters: JsonObject = {
    ServiceToken: SERVICE_TOKEN,
    ClusterName: { Type: 'String', Description: 'The name of the EKS cluster.' },
  };
  const conditions: JsonObject = {};
  const resources: JsonObject = {};

  const resource = (Type: string, properties: JsonObject, DependsOn?: string): JsonObject => ({
    Type,
    DependsOn,
    // cfn-lint takes a shell's ${NAME} for a forgotten Fn::Sub.
    Metadata: holdsVariable(properties) ? { 'cfn-lint': { config: { ignore_checks: ['E1029'] } } } : undefined,
    Properties: {
      ServiceToken: { Ref: 'ServiceToken' },
      ClusterName: { Ref: 'ClusterName' },
      Adopt: adopt,
      ...properties,
    },
  });
  const sourceProperties = ({ source }: Manifest): JsonObject => {
    if ('objects' in source) return { Manifest: source.text ?? source.objects };
    const Description = 'The s3:// or https:// URL of the manifest.';
    parameters.ManifestUrl = { Type: 'String', Description, Default: source.url };
    return { Url: { Ref: 'ManifestUrl' }, Sha256: source.sha256 };
  };
  const chartProperties = (release: Release): JsonObject => {
    const [parameter, isArchive] = [`${release.id}ChartUrl`, `${release.id}ChartIsArchive`];
    const url = { Ref: parameter };
    parameters[parameter] = { Type: 'String', Description: describeChartUrl(release) };
    conditions[isArchive] = {
      'Fn::Not': [{ 'Fn::Equals': [url, { 'Fn::Select': [0, { 'Fn::Split': ['.tgz', url] }] }] }],
    };
    return {
      Chart: { 'Fn::If': [isArchive, url, release.chart] },
      RepoUrl: { 'Fn::If': [isArchive, { Ref: 'AWS::NoValue' }, url] },
    };
  };

  for (const manifest of manifests) {
    const properties = {
      Namespace: namespace,
      IgnoreFields: manifest.ignoreFields,
      Wait: manifest.wait,
      ...sourceProperties(manifest),
    };
    resources[name + manifest.suffix] = resource('Custom::KubeManifest', properties, Object.keys(resources)[0]);
  }
  for (const release of releases) {
    resources[`${release.id}Release`] = resource('Custom::HelmRelease', {
      Name: release.name,
      Namespace: release.namespace,
      ...chartProperties(release),
      Version: release.version,
      Wait: release.wait,
      // As text, values keep their types.
      ValueYaml: Object.keys(release.values).length > 0 ? exactYaml(release.values) : undefined,
    });
  }
  const template = {
    AWSTemplateFormatVersion: '2010-09-09',
    Description: `The Kubernetes objects of ${name}.`,
    Parameters: parameters,
    Conditions: releases.length > 0 ? conditions : undefined,
    Resources: resources,
  };
  return writeYaml(yamlDocument(template));
}

function holdsVariable(properties: JsonObject): boolean {
  return [...stringsIn(properties)].some((text) => text.includes('${'));
}
