import {
  type App,
  BootstraplessSynthesizer,
  CfnCondition,
  type CfnElement,
  CfnOutput,
  CfnParameter,
  type CfnParameterProps,
  CfnResource,
  Fn,
  Stack,
} from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

const UNSPOKEN_IDS = ['Resource', 'Default', 'Provider', 'CfnKubeHelpers'];

export const KEY_PREFIX: CfnParameterProps = {
  allowedPattern: '([^/].*/)?',
  constraintDescription: 'must be empty or end with a slash, and not start with one',
};

/** A stack for people who do not use CDK: no bootstrap, and logical ids that read well. */
export class PlainStack extends Stack {
  constructor(app: App, id: string, description: string) {
    super(app, id, { description, synthesizer: new BootstraplessSynthesizer(), analyticsReporting: false });
  }

  protected override allocateLogicalId({ node }: CfnElement): string {
    const path = node.path.split('/').slice(1);
    const prefix = path[0] === 'CfnKubeHelpers' ? 'Helpers' : '';
    return prefix + path.filter((part) => !UNSPOKEN_IDS.includes(part)).join('');
  }

  protected parameter(id: string, props: CfnParameterProps): CfnParameter {
    return new CfnParameter(this, id, props);
  }

  protected text(id: string, props: CfnParameterProps): string {
    return this.parameter(id, props).valueAsString;
  }

  /** A true-or-false parameter. */
  protected flag(id: string, byDefault: boolean, description: string): CfnCondition {
    const value = this.text(id, { description, default: String(byDefault), allowedValues: ['true', 'false'] });
    return new CfnCondition(this, `Should${id}`, { expression: Fn.conditionEquals(value, 'true') });
  }

  protected isSet(id: string, value: string): CfnCondition {
    return new CfnCondition(this, id, { expression: Fn.conditionNot(Fn.conditionEquals(value, '')) });
  }

  /** An output may share its name with a parameter, which two constructs cannot. */
  protected output(name: string, value: string, description: string, exportName?: string): void {
    new CfnOutput(this, `${name}Output`, { key: name, value, description, exportName });
  }
}

export function onlyIf(condition: CfnCondition, construct: IConstruct): void {
  for (const child of construct.node.findAll()) {
    if (CfnResource.isCfnResource(child)) child.cfnOptions.condition = condition;
  }
}

export function choose(condition: CfnCondition, then: string, otherwise: string): string {
  return Fn.conditionIf(condition.logicalId, then, otherwise).toString();
}
