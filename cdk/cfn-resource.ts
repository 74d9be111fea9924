// The CDK has no public way to read a resource's properties or to replace them. All that reaches past its API is here.
import type { CfnResource } from 'aws-cdk-lib';

export type Properties = Record<string, unknown>;

interface Internals {
  cfnProperties: Properties;
  rawOverrides: { Properties?: Properties };
  renderProperties(properties: Properties): Properties;
  _logicalIdLocked?: boolean;
}

function internalsOf(resource: CfnResource): Internals {
  return resource as unknown as Internals;
}

/** With what `addPropertyOverride` set. Those of a generated class, such as `CfnNodegroup`, are in camel case. */
export function propertiesOf(resource: CfnResource): Properties {
  return { ...internalsOf(resource).cfnProperties, ...overridesOf(resource) };
}

/** What `addPropertyOverride` set. */
export function overridesOf(resource: CfnResource): Properties {
  return internalsOf(resource).rawOverrides.Properties ?? {};
}

/** Adds to what `getMetadata` tells other aspects, and nothing to the template. */
export function addUnwrittenMetadata(resource: CfnResource, key: string, addTo: (value: unknown) => unknown): void {
  const read = resource.getMetadata.bind(resource);
  resource.getMetadata = (name) => (name === key ? addTo(read(name)) : read(name));
}

/** Makes it another resource in the template. It stays the same construct, so what refers to it or depends on it follows. */
export function replaceInTemplate(
  resource: CfnResource,
  logicalId: string,
  type: string,
  properties: Properties,
): void {
  const internals = internalsOf(resource);
  // `exportValue` locks the id. Its export keeps the name that it has, and follows the new id.
  internals._logicalIdLocked = false;
  resource.overrideLogicalId(logicalId);
  resource.addOverride('Type', type);
  // The old properties are still resolved. So the exports that they use stay, as they must for a rollback.
  internals.renderProperties = () => ({});
  resource.addOverride('Properties', properties);
}
