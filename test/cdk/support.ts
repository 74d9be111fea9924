import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';
import { App, Stack, type StackProps } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import {
  HelmRelease,
  KubeGet,
  KubeManifest,
  KubePatch,
  KubeProvider,
  type KubeProviderProps,
} from '../../cdk/index.ts';
import { Evaluator } from '../../cli/template/evaluate.ts';
import { parseTemplate } from '../../cli/template/read.ts';

export const STACK_ID = 'arn:aws:cloudformation:us-east-1:123456789012:stack/shop/0a1b';

export const APP_CONTEXT = {
  clusterName: 'prod',
  vpcId: 'vpc-0123456789abcdef0',
  subnetIds: 'subnet-0123456789abcdef0,subnet-0123456789abcdef1',
};

const scratch = mkdtempSync(join(tmpdir(), 'cfn-kube-cdk-'));
afterAll(() => rmSync(scratch, { recursive: true }));

export const newFolder = () => mkdtempSync(join(scratch, 'folder-'));

/** Apps share a folder, so that the layer is copied once. */
export const newApp = (context = {}) => new App({ outdir: join(scratch, 'out'), context });

export function withProvider(props: Partial<KubeProviderProps> = {}, stackProps: StackProps = {}) {
  const app = newApp();
  const stack = new Stack(app, 'Shop', stackProps);
  const vpc = new ec2.Vpc(stack, 'Vpc', { maxAzs: 2, natGateways: 1 });
  return { app, stack, vpc, provider: new KubeProvider(stack, 'Kube', { vpc, clusterName: 'prod', ...props }) };
}

export function withImportedProvider() {
  const stack = new Stack(newApp(), 'Shop');
  const provider = KubeProvider.fromKubeProviderAttributes(stack, 'Kube', {
    serviceToken: 'arn:aws:lambda:us-east-1:123456789012:function:gateway',
    roleArn: 'arn:aws:iam::123456789012:role/workers',
    clusterName: 'prod',
  });
  return { stack, provider };
}

export const configMap = { apiVersion: 'v1', kind: 'ConfigMap' };
export const largeConfigMap = { ...configMap, data: { text: 'x'.repeat(100_000) } };

export function addOneOfEach(stack, provider) {
  new KubeManifest(stack, 'Manifest', { provider, manifest: largeConfigMap });
  new HelmRelease(stack, 'Release', { provider, chart: 'oci://public.ecr.aws/a/b' });
  new KubeGet(stack, 'Get', { provider, name: 'svc/web', jsonPath: '{.spec}' });
  new KubePatch(stack, 'Patch', { provider, name: 'svc/web', patch: {} });
}

export function synthesize(stack: Stack, values = {}) {
  const assembly = (stack.node.root as App).synth();
  return inspect(JSON.stringify(assembly.getStackArtifact(stack.artifactId).template), values);
}

/** A template as CloudFormation would see it. `values` has parameters, `Id` and `Id.Attribute`; the rest read `<Id>`. */
export function inspect(text: string, values = {}, stackId = STACK_ID) {
  const template = parseTemplate(text, 'template');
  const declared = Object.entries(template.body.Parameters ?? {});
  const parameters = new Map(
    declared.map(([name, { Type, Default }]) => {
      const value = values[name] ?? Default ?? `<${name}>`;
      return [name, /^(List<|CommaDelimitedList)/.test(Type) ? value.split(',') : value];
    }),
  );
  const resource = (id, attribute) => {
    const name = attribute ? `${id}.${attribute}` : id;
    return values[name] ?? `<${name}>`;
  };
  const evaluator = new Evaluator(template, { stackId, parameters, resource, importValue: resource });
  const graph = evaluator.graph();
  const typeOf = (id) => template.body.Resources[id].Type;
  const idsOf = (type) => [...graph.keys()].filter((id) => typeOf(id) === type);
  const propertiesOf = (id) => evaluator.value(template.body.Resources[id].Properties);
  const only = (type) => {
    const ids = idsOf(type);
    if (ids.length !== 1) throw new Error(`There are ${ids.length} of ${type}`);
    return ids[0];
  };

  /** All that is created before a resource, and so deleted after it. */
  const outliving = (id, found = new Set<string>()) => {
    for (const need of graph.get(id)) if (!found.has(need)) outliving(need, found.add(need));
    return found;
  };

  /** Every statement on the roles that `isRole` picks, by the name that a policy uses for them. */
  const statementsOf = (isRole: (name: string) => boolean) => {
    const inline = idsOf('AWS::IAM::Role').filter((id) => isRole(resource(id)));
    const attached = idsOf('AWS::IAM::Policy').map(propertiesOf);
    const policies = [
      ...inline.flatMap((id) => propertiesOf(id).Policies ?? []),
      ...attached.filter(({ Roles }) => Roles.some(isRole)),
    ];
    return policies.flatMap(({ PolicyDocument }) =>
      PolicyDocument.Statement.map((statement) => ({
        ...statement,
        Action: [statement.Action].flat(),
        Resource: [statement.Resource].flat(),
      })),
    );
  };
  const allowing = (action) =>
    statementsOf(() => true).filter(({ Effect, Action }) => Effect === 'Allow' && Action.includes(action));

  const sole = (type) => propertiesOf(only(type));
  return {
    body: template.body,
    evaluator,
    graph,
    typeOf,
    idsOf,
    only,
    sole,
    propertiesOf,
    outliving,
    statementsOf,
    allowing,
  };
}

/** The text of our own warnings on `scope` and all in it. Some are added only at synth time. */
export const warningsIn = (scope) =>
  scope.node
    .findAll()
    .flatMap(({ node }) => node.metadata)
    .filter(({ type, data }) => type === 'aws:cdk:warning' && data.includes('cfn-kube:'))
    .map(({ data }) => data);
