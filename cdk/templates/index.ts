import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, type Stack } from 'aws-cdk-lib';
import { stringify } from 'yaml';
import { EndpointsStack } from './endpoints-stack.ts';
import { ProviderStack } from './provider-stack.ts';
import { QuickStartStack } from './quickstart-stack.ts';
import { WorkloadStack } from './workload-stack.ts';

const HEADER = '# Generated from cdk/templates by "npm run generate". Do not edit.\n';

export function addPlainStacks(app: App): Stack[] {
  return [ProviderStack, QuickStartStack, WorkloadStack, EndpointsStack].map((Plain) => new Plain(app));
}

/** The text of each generated file in templates/, by its name. */
export function generatedTemplates(): Record<string, string> {
  const outdir = mkdtempSync(join(tmpdir(), 'cfn-kube-templates-'));
  try {
    const app = new App({ outdir });
    addPlainStacks(app);
    return Object.fromEntries(app.synth().stacks.map(({ id, template }) => [`${id}.yaml`, toYaml(template)]));
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

interface Template extends Record<string, unknown> {
  Resources: Record<string, { DependsOn?: string[]; Properties?: unknown }>;
}

function toYaml({ Description, Metadata, Parameters, Rules, Conditions, ...rest }: Template): string {
  // CDK repeats in DependsOn what a reference already implies, and cfn-lint warns of that.
  for (const resource of Object.values(rest.Resources)) {
    const properties = JSON.stringify(resource.Properties ?? {});
    const isImplied = (id: string): boolean => new RegExp(`"Ref":"${id}"|"Fn::GetAtt":\\["${id}"`).test(properties);
    const needed = resource.DependsOn?.filter((id) => !isImplied(id));
    resource.DependsOn = needed?.length ? needed : undefined;
  }
  const template = {
    AWSTemplateFormatVersion: '2010-09-09',
    Description,
    Metadata,
    Parameters,
    Rules,
    Conditions,
    ...rest,
  };
  // CloudFormation reads YAML 1.1, and has no aliases.
  return (
    HEADER + stringify(template, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0, blockQuote: false })
  );
}
