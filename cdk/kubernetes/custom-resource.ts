import { type CfnResource, CustomResource, Duration } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import * as z from 'zod/mini';
import type { Contract } from '../../lambdas/contract/fields.ts';
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { ROUTES } from '../../lambdas/contract/routing.ts';
import { validate } from '../../lambdas/contract/validate.ts';
import type { Properties } from '../cfn-resource.ts';
import { mistake } from '../mistake.ts';
import { dependOnProvider } from '../provider/order.ts';
import { hasTokens, toJsonText } from './json-text.ts';
import { plainData } from './plain-data.ts';
import type { KubeResourceProps, OwnerProps } from './props.ts';
import { warnOfMissingGrants } from './secret-grants.ts';
import { warnIfInOutput, withDeferredSecrets } from './secrets.ts';

const LONGEST_MINUTES = 60;
const MINUTES_TO_ANSWER = 5;
// An event holds at most 1 MB, and an Update carries the old and the new properties.
const LARGEST_PROPERTIES_BYTES = 450_000;

/** Adds the resource behind a construct. */
export function addCustomResource(
  scope: Construct,
  contract: Contract,
  props: KubeResourceProps,
  own: Properties,
): CustomResource {
  const { provider, removalPolicy } = props;
  const resource = new CustomResource(scope, 'Resource', {
    ...describeResource(scope, contract, props, own),
    removalPolicy,
  });
  dependOnProvider(resource.node.defaultChild as CfnResource, provider);
  return resource;
}

interface ResourceDescription {
  resourceType: string;
  serviceToken: string;
  serviceTimeout: Duration;
  properties: Properties;
}

/** Adds the provider's properties to a type's own, then `overrides`, and checks them against the contract. */
export function describeResource(
  scope: Construct,
  contract: Contract,
  { provider, namespace, timeout, triggers }: KubeResourceProps,
  own: Properties,
  overrides: Properties = {},
): ResourceDescription {
  if (!provider?.serviceToken) throw mistake(scope, 'Set provider to a KubeProvider');
  if (timeout !== undefined && typeof timeout.toMinutes !== 'function') {
    throw mistake(scope, 'timeout must be a Duration, such as Duration.minutes(5)');
  }
  const [resourceType] = contract.types;
  const properties = {
    ...own,
    Namespace: namespace,
    Triggers: triggers === undefined ? undefined : toJsonText(scope, plainData(scope, 'triggers', triggers)),
    TimeoutMinutes: timeout?.toMinutes({ integral: false }),
    KubeConfigPath: provider.kubeConfigPath,
    KubeConfigKmsContext: provider.kubeConfigKmsContext,
    KubeContext: provider.kubeContext,
    ClusterName: provider.clusterName,
    RoleArn: provider.clusterRoleArn,
    ...overrides,
  };
  check(scope, contract, properties);
  warnOfMissingGrants(scope, provider, properties);

  const minutes = properties.TimeoutMinutes || ROUTES[resourceType].defaultTimeoutMinutes;
  const expected = hasTokens(minutes) ? LONGEST_MINUTES : Number(minutes);
  if (expected > LONGEST_MINUTES)
    throw mistake(scope, 'timeout must be at most an hour, which is when CloudFormation gives up');
  return {
    resourceType,
    serviceToken: provider.serviceToken,
    serviceTimeout: Duration.minutes(Math.min(LONGEST_MINUTES, Math.ceil(expected) + MINUTES_TO_ANSWER)),
    properties: withDeferredSecrets(properties),
  };
}

export function ownerProperties(props: OwnerProps): Properties {
  const attributes = Object.entries(props.attributes ?? {}).map(([name, { object, jsonPath }]) => [
    name,
    { Object: object, JsonPath: jsonPath },
  ]);
  return {
    Wait: props.wait ?? true,
    WaitFor: props.waitFor?.map((condition) => ({ Object: condition.object, For: condition.for })),
    Attributes: props.attributes && Object.fromEntries(attributes),
    Adopt: props.adopt,
    OwnAdopted: props.ownAdopted,
    OnDelete: props.onDelete,
    StateNamespace: props.stateNamespace ?? props.provider?.stateNamespace,
  };
}

/** Reads attributes, refusing at synth time a name that would fail the stack at deploy time. */
export function attributeReader(
  resource: CustomResource,
  contract: Contract,
  { attributes = {} }: OwnerProps,
  firstObject = '',
): (name: string) => string {
  const known = [...Object.keys(attributes), ...Object.keys(contract.attributes)];
  for (const [name, { object }] of Object.entries(attributes)) {
    if (/^secrets?\//i.test(object ?? firstObject)) warnIfInOutput(resource, name);
  }
  return (name) => {
    if (known.includes(name) || /^[A-Z][A-Za-z0-9]*\d$/.test(name)) return resource.getAttString(name);
    throw mistake(resource, `There is no attribute "${name}". Add it to attributes, or use one of ${known.join(', ')}`);
  };
}

function check(scope: Construct, contract: Contract, properties: Properties): void {
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  // What only the deployment will tell counts as present, and is checked then.
  const unknowable = given.filter(([, value]) => hasTokens(value)).map(([name]) => [name, z.unknown()]);
  const lenient = { ...contract, properties: { ...contract.properties, ...Object.fromEntries(unknowable) } };
  const { problems } = validate(lenient, Object.fromEntries(given) as JsonObject);
  if (problems.length > 0) throw mistake(scope, problems.join('; '));
  for (const [name, value] of given) if (typeof value === 'string') checkSize(scope, name, value);
}

export function checkSize(scope: Construct, name: string, text: string): void {
  if (Buffer.byteLength(JSON.stringify(text)) <= LARGEST_PROPERTIES_BYTES) return;
  throw mistake(
    scope,
    `${name} is too large for a CloudFormation event, and tokens, secret references and values cannot go into an ` +
      'asset. Move what has them into a resource of its own, or the rest to a URL',
  );
}
